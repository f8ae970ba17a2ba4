#include "api/chat/chat_json.h"

#include <nlohmann/json.hpp>

#include "api/chat/program.h"

namespace fixrunner {
namespace {

using Json = nlohmann::ordered_json;
using Event = v1::ChatEvent;

std::string Print(const Json& json) {
  return json.dump(-1, ' ', /*ensure_ascii=*/false, Json::error_handler_t::replace);
}

Json WithResult(Json json, const v1::ProgramResult& result) {
  json["stdout"] = result.stdout_text();
  json["stderr"] = result.stderr_text();
  json["error"] = result.has_error() ? Json(result.error()) : Json();
  json["execMs"] = result.exec_ms();
  return json;
}

Json StartJson(const Event::ToolStart& start) {
  const v1::Program& program = start.program();
  Json json = {{"t", "tool_start"},
               {"id", start.id()},
               {"language", std::string(LanguageName(program.language()))},
               {"code", program.code()},
               {"genMs", start.gen_ms()}};
  for (const auto& [name, version] : program.dependencies()) json["packages"][name] = version;
  for (const std::string& host : start.allowed_hosts()) json["allowedHosts"].push_back(host);
  return json;
}

Json DoneJson(const Event::Done& done) {
  Json json = {{"t", "done"},
               {"history", Json::parse(done.history(), nullptr, /*allow_exceptions=*/false)}};
  if (done.stopped_by() == Event::Done::LIMIT_TURNS) json["stoppedBy"] = "turns";
  if (done.stopped_by() == Event::Done::LIMIT_TOKENS) json["stoppedBy"] = "tokens";
  if (!done.notice().empty()) json["notice"] = done.notice();
  return json;
}

Json EventJson(const Event& event) {
  switch (event.event_case()) {
    case Event::kTextDelta:
      return {{"t", "text_delta"},
              {"block", event.text_delta().block()},
              {"text", event.text_delta().text()}};
    case Event::kTextReset:
      return {{"t", "text_reset"}, {"block", event.text_reset().block()}};
    case Event::kToolStart:
      return StartJson(event.tool_start());
    case Event::kToolEnd:
      return WithResult({{"t", "tool_end"}, {"id", event.tool_end().id()}},
                        event.tool_end().result());
    case Event::kDone:
      return DoneJson(event.done());
    default:
      return nullptr;
  }
}

}  // namespace

std::string ToJson(const v1::ProgramResult& result) {
  return Print(WithResult(Json::object(), result));
}

std::string EventLine(const Event& event) {
  const Json json = EventJson(event);
  return json.is_null() ? "" : Print(json) + "\n";
}

std::string ErrorLine(const absl::Status& error) {
  return Print({{"t", "error"}, {"error", std::string(error.message())}}) + "\n";
}

}  // namespace fixrunner
