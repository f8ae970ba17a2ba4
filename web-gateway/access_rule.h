#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/time/time.h"
#include "web-gateway/http.h"

namespace fixrunner::gateway {

// Who may use the gateway.
// - With a token, /api needs it as a bearer token, or the cookie that it buys. /api/health and
//   /api/auth are open.
// - With none, only loopback Host names are served, so a page that rebinds its own DNS name to this
//   machine gets nothing.
// - Pages of other origins may never call /api.
class AccessRule {
 public:
  // An empty token means that none is needed.
  explicit AccessRule(std::string token) : token_(std::move(token)) {}

  // The answer to a request that may not go on.
  std::optional<Reply> Refusal(const Request& request, absl::Time now) const;

  bool NeedsToken() const { return !token_.empty(); }
  bool IsToken(absl::string_view candidate) const;
  bool IsAuthenticated(const Request& request, absl::Time now) const;

  // A Set-Cookie value. The cookie is a signed expiry time: it does not give the token away, it
  // outlives a restart, and a new token voids it.
  std::string NewCookie(const Request& request, absl::Time now) const;
  // One that signs out of this server, and of no other on its host.
  std::string EndedCookie(const Request& request, absl::Time now) const;

 private:
  std::string Signature(absl::string_view expiry) const;
  bool IsOwnPass(absl::string_view pass) const;
  std::vector<std::string> PassesOfOthers(const Request& request, absl::Time now) const;

  std::string token_;
};

}  // namespace fixrunner::gateway
