#include "web-gateway/replies.h"

#include <spdlog/spdlog.h>

#include <nlohmann/json.hpp>

#include "api/rules/busy.h"
#include "common/lenient_json.h"

namespace fixrunner::gateway {
namespace {

constexpr int kInternalError = 500;

int HttpStatusOf(absl::StatusCode code) {
  switch (code) {
    case absl::StatusCode::kInvalidArgument:
    case absl::StatusCode::kFailedPrecondition:
      return 400;
    case absl::StatusCode::kPermissionDenied:
      return 403;
    case absl::StatusCode::kNotFound:
      return 404;
    case absl::StatusCode::kAlreadyExists:
      return 409;
    case absl::StatusCode::kOutOfRange:
      return 413;
    case absl::StatusCode::kUnavailable:
    case absl::StatusCode::kCancelled:
    case absl::StatusCode::kDeadlineExceeded:
      return 503;
    case absl::StatusCode::kResourceExhausted:
      return 507;
    default:
      return kInternalError;
  }
}

}  // namespace

Reply JsonTextReply(int status, std::string json_text) {
  return {status, "application/json; charset=utf-8", std::move(json_text)};
}

Reply JsonReply(int status, const nlohmann::json& body) {
  return JsonTextReply(status, lenient::Print(body));
}

Reply ErrorReply(int status, absl::string_view text) {
  return JsonReply(status, {{"error", std::string(text)}});
}

Reply ErrorReply(const absl::Status& status) {
  if (IsBusy(status)) {
    Reply reply = ErrorReply(429, status.message());
    reply.headers.emplace_back("Retry-After", "5");
    return reply;
  }
  const int http_status = HttpStatusOf(status.code());
  if (http_status != kInternalError) return ErrorReply(http_status, status.message());
  spdlog::error("{}", status.ToString());
  return JsonReply(http_status,
                   {{"error", "internal error"}, {"message", std::string(status.message())}});
}

Reply BadBodyReply(const absl::Status& status) {
  const int http_status = HttpStatusOf(status.code());
  if (http_status == kInternalError || IsBusy(status)) return ErrorReply(status);
  const std::string cause(status.message());
  return JsonReply(http_status, {{"error", cause}, {"message", cause}});
}

}  // namespace fixrunner::gateway
