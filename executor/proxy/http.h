#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "common/addresses.h"
#include "common/http/url.h"

namespace fixrunner::executor {

// What a client asks of the proxy. A head is a first line and headers, with the blank line.
struct ProxyRequest {
  // INVALID_ARGUMENT says what is wrong with it.
  static absl::StatusOr<ProxyRequest> Parse(absl::string_view head);
  // Of a request that was sent, as to the server itself, through a tunnel to `origin`.
  static absl::StatusOr<ProxyRequest> ParseInTunnel(absl::string_view head, const Url& origin);

  // The head to send on, for a request that has a `url`. A further proxy needs the whole URL.
  std::string ForwardedHead(bool whole_url, absl::string_view more_headers) const;

  std::string method;
  HostPort server;
  // Unset for CONNECT.
  std::optional<Url> url;
  std::string version;
  // Those that are meant for the server, each with its line end.
  std::string headers;
  int64_t body_bytes = 0;
};

// 0 if the head is not a response's.
int ResponseCode(absl::string_view head);

// The same response head, saying that the connection ends with it.
std::string WithConnectionClose(absl::string_view head);

// A whole response: 400 for INVALID_ARGUMENT, 403 for PERMISSION_DENIED, and otherwise 502.
std::string ErrorResponse(const absl::Status& error);

}  // namespace fixrunner::executor
