#include <nlohmann/json.hpp>

#include "absl/strings/ascii.h"
#include "absl/time/clock.h"
#include "common/lenient_json.h"
#include "web-gateway/json_body.h"
#include "web-gateway/replies.h"
#include "web-gateway/routes/handlers.h"

namespace fixrunner::gateway::routes {
namespace {

// Anyone may send this body, so it gets less room than others.
constexpr int64_t kMaxLogInBytes = 16384;

// Empty if the body is malformed.
std::string OfferedToken(const Request& request) {
  const absl::StatusOr<nlohmann::json> body = ReadJsonBody(request, kMaxLogInBytes);
  if (!body.ok()) return "";
  return std::string(absl::StripAsciiWhitespace(lenient::TextAt(*body, "token")));
}

}  // namespace

absl::StatusOr<Reply> AuthState(const Gateway& gateway, const Request& request) {
  // It must answer while the orchestrator is away.
  const v1::Config config = gateway.orchestrator.Call(rpc::kGetConfig).value_or(v1::Config());
  const auto or_null = [](const std::string& text) {
    return text.empty() ? nlohmann::json() : nlohmann::json(text);
  };
  return JsonReply(200, {{"ok", true},
                         {"provider", or_null(config.model_provider())},
                         {"model", or_null(config.model())},
                         {"authRequired", gateway.access.NeedsToken()},
                         {"authed", gateway.access.IsAuthenticated(request, absl::Now())}});
}

absl::StatusOr<Reply> LogIn(const Gateway& gateway, const Request& request) {
  Reply reply = JsonReply(200, {{"ok", true}});
  if (!gateway.access.NeedsToken()) return reply;
  if (!gateway.access.IsToken(OfferedToken(request))) {
    return JsonReply(401, {{"ok", false}, {"error", "the token is missing or wrong"}});
  }
  reply.headers.emplace_back("Set-Cookie", gateway.access.NewCookie(request, absl::Now()));
  return reply;
}

absl::StatusOr<Reply> LogOut(const Gateway& gateway, const Request& request) {
  Reply reply = JsonReply(200, {{"ok", true}});
  reply.headers.emplace_back("Set-Cookie", gateway.access.EndedCookie(request, absl::Now()));
  return reply;
}

}  // namespace fixrunner::gateway::routes
