#pragma once

#include <functional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "common/addresses.h"
#include "common/http/client.h"
#include "common/http/url.h"

namespace fixrunner::executor {

// The way out, which tests replace.
struct Network {
  Resolver resolver = ResolveWithSystem;
  std::function<absl::StatusOr<HttpResponse>(const HttpRequest&)> send =
      [](const HttpRequest& request) { return SendHttp(request); };
};

// Makes programs' HTTP requests, to the allowed hosts alone. Safe to call from any thread.
class Fetcher {
 public:
  struct Fetched {
    // After redirects.
    std::string url;
    HttpResponse response;
  };

  // `entries` are those of INTERPRETER_ALLOWED_HOSTS. INVALID_ARGUMENT names a malformed one.
  static absl::StatusOr<Fetcher> Create(const std::vector<std::string>& entries, Network network);

  // The entries that grant something.
  std::vector<std::string> AllowedHosts() const;

  // Uses the request's method, URL, headers and body, and follows redirects. Each URL must be
  // allowed, and its host must resolve to public addresses only, which are then the ones used.
  // PERMISSION_DENIED: one was not, and nothing was sent to it.
  absl::StatusOr<Fetched> Fetch(HttpRequest request, absl::Time deadline) const;

 private:
  struct Grant {
    std::string entry;
    bool secure = false;
    // The host may begin with `*.`. Port 0 is any.
    HostPort server;
  };

  explicit Fetcher(Network network) : network_(std::move(network)) {}

  // Gives HttpRequest::resolved.
  absl::StatusOr<std::string> Admit(const Url& url) const;

  Network network_;
  std::vector<Grant> grants_;
};

}  // namespace fixrunner::executor
