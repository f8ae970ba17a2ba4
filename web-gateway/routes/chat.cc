#include <spdlog/spdlog.h>

#include <nlohmann/json.hpp>
#include <utility>

#include "absl/strings/match.h"
#include "api/chat/chat_json.h"
#include "api/chat/program.h"
#include "common/lenient_json.h"
#include "common/status.h"
#include "common/text.h"
#include "web-gateway/json_body.h"
#include "web-gateway/replies.h"
#include "web-gateway/routes/handlers.h"

namespace fixrunner::gateway::routes {
namespace {

constexpr absl::Duration kClientCheckInterval = absl::Milliseconds(100);

// Base64 takes four bytes for three, and each file has a name.
constexpr int64_t kFilesJsonBytes = (kMaxProgramFileBytes / 3 * 4) + (64 << 10);

absl::Status ChatBodyTooLarge(const Gateway& gateway) {
  return absl::OutOfRangeError(
      absl::StrCat("the body is too large: its files may have ", ExactSize(kMaxProgramFileBytes),
                   ", and the rest ", ExactSize(gateway.max_json_bytes), " (MAX_JSON_BYTES)"));
}

struct ChatBody {
  ProgramFiles files;
  nlohmann::json rest;
};

// The files have a limit of their own, beside MAX_JSON_BYTES.
absl::StatusOr<ChatBody> ReadChatBody(const Gateway& gateway, const Request& request) {
  if (!HasJsonContentType(request)) {
    return Invalid("the body must be sent as Content-Type: application/json");
  }
  absl::StatusOr<nlohmann::json> json =
      ReadJsonBody(request, gateway.max_json_bytes, kFilesJsonBytes);
  if (absl::IsOutOfRange(json.status())) return ChatBodyTooLarge(gateway);
  ChatBody body;
  ASSIGN_OR_RETURN(body.rest, std::move(json));
  if (!body.rest.is_object()) return Invalid("the body must be a JSON object");
  ASSIGN_OR_RETURN(body.files, ParseProgramFiles(lenient::At(body.rest, "files")));
  body.rest.erase("files");
  return body;
}

absl::StatusOr<v1::AskRequest> ReadQuestion(const Gateway& gateway, const Request& request) {
  ASSIGN_OR_RETURN(ChatBody body, ReadChatBody(gateway, request));
  const auto prompt = body.rest.find("prompt");
  if (prompt == body.rest.end() || !prompt->is_string()) {
    return Invalid("`prompt` is required, and must be a string");
  }
  v1::AskRequest question;
  question.set_prompt(prompt->get<std::string>());
  const auto history = body.rest.find("history");
  if (history != body.rest.end() && lenient::IsShallow(*history, 128))
    question.set_history(history->dump());
  if (std::cmp_greater(question.ByteSizeLong(), gateway.max_json_bytes)) {
    return ChatBodyTooLarge(gateway);
  }
  *question.mutable_files() = std::move(body.files);
  return question;
}

absl::StatusOr<v1::InterpretRequest> ReadProgram(const Gateway& gateway, const Request& request) {
  ASSIGN_OR_RETURN(ChatBody body, ReadChatBody(gateway, request));
  v1::InterpretRequest run;
  ASSIGN_OR_RETURN(*run.mutable_program(), ParseProgram(body.rest));
  if (std::cmp_greater(run.ByteSizeLong(), gateway.max_json_bytes))
    return ChatBodyTooLarge(gateway);
  *run.mutable_files() = std::move(body.files);
  return run;
}

// gRPC's words for a server that stops, such as "Cancelling all calls", tell a user nothing. The
// orchestrator's own, on a missing executor, come under the same code.
absl::Status InPlainWords(const absl::Status& end) {
  if (!IsLostContact(end) || absl::StrContains(end.message(), "executor")) return end;
  spdlog::warn("a chat broke off: {}", std::string(end.message()));
  return absl::UnavailableError("the server stopped, or was lost, before the answer was whole");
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
  if (events.end()) out << ErrorLine(InPlainWords(*events.end()));
}

}  // namespace

absl::StatusOr<Reply> Chat(const Gateway& gateway, const Request& request) {
  ASSIGN_OR_RETURN(const v1::AskRequest question, ReadQuestion(gateway, request));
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
  ASSIGN_OR_RETURN(const v1::InterpretRequest run, ReadProgram(gateway, request));
  ASSIGN_OR_RETURN(const v1::ProgramResult result,
                   gateway.orchestrator.Call(rpc::kInterpretWithFiles, run));
  return JsonTextReply(200, ToJson(result));
}

}  // namespace fixrunner::gateway::routes
