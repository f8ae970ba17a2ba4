#include <spdlog/spdlog.h>

#include <nlohmann/json.hpp>

#include "api/chat/chat_json.h"
#include "api/chat/program.h"
#include "common/lenient_json.h"
#include "common/status.h"
#include "web-gateway/json_body.h"
#include "web-gateway/replies.h"
#include "web-gateway/routes/handlers.h"

namespace fixrunner::gateway::routes {
namespace {

constexpr absl::Duration kClientCheckInterval = absl::Milliseconds(100);

absl::StatusOr<nlohmann::json> ReadBody(const Gateway& gateway, const Request& request) {
  if (!HasJsonContentType(request)) {
    return Invalid("the body must be sent as Content-Type: application/json");
  }
  return ReadJsonBody(request, gateway.max_json_bytes);
}

absl::StatusOr<v1::AskRequest> ReadQuestion(const nlohmann::json& body) {
  const auto prompt = body.find("prompt");
  if (prompt == body.end() || !prompt->is_string()) {
    return Invalid("`prompt` is required, and must be a string");
  }
  v1::AskRequest question;
  question.set_prompt(prompt->get<std::string>());
  const auto history = body.find("history");
  if (history != body.end() && lenient::IsShallow(*history, 128))
    question.set_history(history->dump());
  return question;
}

// Returning early drops the stream, which stops the model.
void Relay(MessageStream<v1::ChatEvent>& events, std::ostream& out,
           const std::function<bool()>& client_left) {
  while (out.flush() && !events.end()) {
    if (const std::optional<v1::ChatEvent> event = events.Next(kClientCheckInterval)) {
      out << EventLine(*event);
      if (event->has_done()) return;
    } else if (client_left()) {
      return;
    }
  }
  if (events.end()) out << ErrorLine(*events.end());
}

}  // namespace

absl::StatusOr<Reply> Chat(const Gateway& gateway, const Request& request) {
  ASSIGN_OR_RETURN(const nlohmann::json body, ReadBody(gateway, request));
  ASSIGN_OR_RETURN(const v1::AskRequest question, ReadQuestion(body));
  const std::shared_ptr events = gateway.orchestrator.Open(rpc::kAsk, question);
  const bool accepted = events->Next().has_value();
  if (!accepted) return *events->end();
  if (!gateway.access.NeedsToken()) {
    spdlog::warn(
        "a chat began with no ACCESS_TOKEN set: any user of this machine can use the model");
  }
  return Reply{.content_type = "application/x-ndjson",
               // Keeps nginx from holding events back.
               .headers = {{"X-Accel-Buffering", "no"}},
               .write_body = [events, client_left = request.client_left](std::ostream& out) {
                 Relay(*events, out, client_left);
               }};
}

absl::StatusOr<Reply> Interpret(const Gateway& gateway, const Request& request) {
  ASSIGN_OR_RETURN(const nlohmann::json body, ReadBody(gateway, request));
  ASSIGN_OR_RETURN(const v1::Program program, ParseProgram(body));
  ASSIGN_OR_RETURN(const v1::ProgramResult result,
                   gateway.orchestrator.Call(rpc::kInterpret, program));
  return JsonTextReply(200, ToJson(result));
}

}  // namespace fixrunner::gateway::routes
