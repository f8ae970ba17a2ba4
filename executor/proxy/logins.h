#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "common/http/url.h"
#include "executor/proxy/http.h"

namespace fixrunner::executor {

// One entry of REGISTRY_LOGINS.
struct Login {
  // It is for this URL and those under it. The target ends in a slash.
  Url registry;
  // The value of the Authorization header.
  std::string authorization;
  // The forms in which an answer might give the secret away.
  std::vector<std::string> secrets;
};

// Entries such as `https://host/path=bearer:TOKEN`, with space between them. The other kinds are
// `basic:USER:PASSWORD` and `token:TOKEN`, which is sent with no scheme.
// INVALID_ARGUMENT, with no part of the text: an entry is malformed.
absl::StatusOr<std::vector<Login>> ParseLogins(absl::string_view text);

// Any of those for this server, which says whether it speaks TLS. Null if there is none.
const Login* AnyLoginAt(const std::vector<Login>& logins, const HostPort& server);

// The one with the longest path that covers the request, if that only reads. Else null.
const Login* LoginFor(const std::vector<Login>& logins, const ProxyRequest& request);

}  // namespace fixrunner::executor
