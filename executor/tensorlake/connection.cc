#include "executor/tensorlake/connection.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/time/clock.h"
#include "common/http/url.h"
#include "common/pause.h"
#include "common/status.h"
#include "common/text.h"

namespace fixrunner::executor::tensorlake {
namespace {

constexpr absl::Duration kFirstPause = absl::Milliseconds(150);
constexpr absl::Duration kLongestPause = absl::Milliseconds(2400);
constexpr size_t kQuotedBytes = 300;

bool IsOutage(const HttpResponse& answer) {
  // A sandbox that has just started may be "not running" to the proxy for a while.
  return (answer.status >= 502 && answer.status <= 504) ||
         (answer.status == 400 && absl::StrContains(answer.body, "not running"));
}

}  // namespace

absl::Status Retry(const RetryPolicy& retry, const std::function<absl::Status()>& attempt) {
  absl::Status status = attempt();
  const absl::Time deadline = absl::Now() + retry.time;
  for (absl::Duration pause = kFirstPause;
       (absl::IsUnavailable(status) || absl::IsResourceExhausted(status)) &&
       absl::Now() + pause < deadline;
       pause = std::min(2 * pause, kLongestPause)) {
    if (!Pause(absl::ToChronoMilliseconds(pause), retry.stop))
      return absl::CancelledError("cancelled");
    status = attempt();
  }
  return absl::IsUnavailable(status) ? absl::InternalError(status.message()) : status;
}

bool HasLocalShape(absl::string_view url) {
  const std::optional<Url> parsed = Url::Parse(url);
  return parsed && (parsed->server.host == "localhost" || parsed->server.host == "127.0.0.1");
}

absl::StatusOr<HttpResponse> Connection::Send(HttpRequest request,
                                              const std::stop_token& stop) const {
  request.headers["Authorization"] = "Bearer " + key_;
  return SendHttp(request, stop);
}

absl::Status Connection::Check(absl::string_view action,
                               const absl::StatusOr<HttpResponse>& answer) const {
  if (answer.ok() && answer->Succeeded()) return absl::OkStatus();
  const auto failure = [&](absl::StatusCode code, absl::string_view cause) {
    return absl::Status(code, absl::StrCat("Tensorlake could not ", action, ": ", cause));
  };
  using enum absl::StatusCode;
  if (!answer.ok()) {
    const absl::Status& status = answer.status();
    if (absl::IsCancelled(status)) return status;
    if (!absl::IsUnavailable(status) && !absl::IsAborted(status)) {
      return failure(kFailedPrecondition, status.message());
    }
    return failure(kUnavailable, absl::StrCat("it did not answer (", status.message(), ")"));
  }
  const std::string body = absl::StrReplaceAll(answer->body, {{key_, "[the key]"}});
  const std::string said =
      absl::StrCat("HTTP ", answer->status, " ",
                   ToValidUtf8(absl::StripAsciiWhitespace(body).substr(0, kQuotedBytes)));
  if (answer->status == 401 || answer->status == 403) {
    return failure(kFailedPrecondition, absl::StrCat("it refused TENSORLAKE_API_KEY (", said, ")"));
  }
  if (answer->status == 402 || answer->status == 429) {
    return failure(kResourceExhausted,
                   absl::StrCat("the account is over a quota or a rate limit (", said, ")"));
  }
  if (IsOutage(*answer))
    return failure(kUnavailable, absl::StrCat("it is unavailable (", said, ")"));
  if (answer->status == 404) return failure(kNotFound, said);
  return failure(answer->status >= 500 ? kInternal : kFailedPrecondition, said);
}

absl::StatusOr<std::string> Connection::Fetch(absl::string_view action, const HttpRequest& request,
                                              const RetryPolicy& retry) const {
  absl::StatusOr<HttpResponse> answer;
  RETURN_IF_ERROR(Retry(retry, [&] {
    answer = Send(request, retry.stop);
    return Check(action, answer);
  }));
  return std::move(answer->body);
}

}  // namespace fixrunner::executor::tensorlake
