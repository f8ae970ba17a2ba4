#pragma once

#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "common/addresses.h"
#include "common/http/url.h"
#include "executor/proxy/connection.h"
#include "executor/proxy/install_proxy.h"

namespace fixrunner::executor {

// An open connection, to a server or to the proxy before it.
struct Route {
  Connection connection;
  // It leads to the operator's proxy, which has yet to be asked for the server.
  bool through_proxy = false;
  // A header line for that proxy, or nothing.
  std::string authorization;
};

// PERMISSION_DENIED: the rule forbids the server, and nothing was contacted.
absl::StatusOr<Route> OpenRoute(const ProxyOptions& options, const HostPort& server, bool secure,
                                int stop);

// The same, and then a connection that carries bytes to the server itself.
absl::StatusOr<Connection> OpenTunnel(const ProxyOptions& options, const HostPort& server,
                                      int stop);

// A value of HTTP_PROXY or HTTPS_PROXY, if it is of the one kind that installs can pass through.
std::optional<Url> ParseUpstream(const std::string& text);

}  // namespace fixrunner::executor
