#pragma once

#include <functional>
#include <stop_token>
#include <string>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "common/http/client.h"

namespace fixrunner::executor::tensorlake {

// How long a request that is safe to repeat is tried again.
struct RetryPolicy {
  absl::Duration time = absl::Seconds(10);
  std::stop_token stop;
};

// Repeats `attempt`, with growing pauses, while it is UNAVAILABLE or RESOURCE_EXHAUSTED. A lasting
// UNAVAILABLE becomes INTERNAL, which nobody else will try again.
absl::Status Retry(const RetryPolicy& retry, const std::function<absl::Status()>& attempt);

// Whether the URL's host is one for which the service has its local shape of requests.
bool HasLocalShape(absl::string_view url);

// Requests to the service, with the key. Safe to use from any thread.
class Connection {
 public:
  explicit Connection(std::string key) : key_(std::move(key)) {}

  // One request. Any HTTP status is an OK result.
  absl::StatusOr<HttpResponse> Send(HttpRequest request, const std::stop_token& stop) const;

  // Why "Tensorlake could not <action>", or OK for a 2xx answer. No message holds the key.
  //   UNAVAILABLE          an outage. The request may have had its effect.
  //   RESOURCE_EXHAUSTED   a quota or a rate limit.
  //   NOT_FOUND            404.
  //   FAILED_PRECONDITION  the key, or something else about the request, was refused.
  absl::Status Check(absl::string_view action, const absl::StatusOr<HttpResponse>& answer) const;

  // Sends and checks, with Retry, a request that is safe to repeat. Gives the body.
  absl::StatusOr<std::string> Fetch(absl::string_view action, const HttpRequest& request,
                                    const RetryPolicy& retry) const;

 private:
  const std::string key_;
};

}  // namespace fixrunner::executor::tensorlake
