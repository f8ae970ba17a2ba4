#pragma once

#include <functional>
#include <map>
#include <optional>
#include <stop_token>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"

namespace fixrunner {

using HttpHeaders = std::map<std::string, std::string>;

struct HttpRequest {
  std::string method = "GET";
  // http or https. The environment's proxy is used, unless the host is loopback.
  std::string url;
  HttpHeaders headers;
  std::string body;
  absl::Duration connect_timeout = absl::Seconds(30);
  // The longest that no byte may move in either direction.
  absl::Duration idle_timeout = absl::Minutes(2);
  size_t max_response_bytes = size_t{64} << 20;
  // Of the whole exchange.
  absl::Duration timeout = absl::InfiniteDuration();
  // `host:port:address,address...`: connect to these, and do not resolve that host.
  std::string resolved;
};

struct HttpResponse {
  int status = 0;
  // Names are in lower case. Of a repeated header, the last.
  HttpHeaders headers;
  std::string body;

  bool Succeeded() const { return status / 100 == 2; }
  // Empty if it is absent.
  std::string Header(const std::string& lower_case_name) const;
  // The wait that the server asks for, in seconds or as a date. Never negative.
  std::optional<absl::Duration> RetryAfter(absl::Time now) const;
};

// Makes one request, from any thread. Any HTTP status is an OK result, and a redirect is never
// followed. Messages hold no header's value.
//   CANCELLED            `stop` was requested. It returns at once.
//   INVALID_ARGUMENT     the URL or a header is malformed. Nothing was sent.
//   FAILED_PRECONDITION  the server's certificate is not trusted. Nothing was sent.
//   UNAVAILABLE          it never connected. Nothing was sent, so a retry is safe.
//   ABORTED              the connection broke or fell silent. The request may have arrived.
//   RESOURCE_EXHAUSTED   the body is over `max_response_bytes`.
absl::StatusOr<HttpResponse> SendHttp(const HttpRequest& request, std::stop_token stop = {});

// Takes the next bytes of a body. False ends the transfer, which is then an OK result.
using HttpBodySink = std::function<bool(const HttpResponse& head, absl::string_view bytes)>;

// The same, but the body of a 2xx response goes to `sink` as it arrives, on the calling thread, and
// is not kept.
absl::StatusOr<HttpResponse> StreamHttp(const HttpRequest& request, const HttpBodySink& sink,
                                        std::stop_token stop = {});

}  // namespace fixrunner
