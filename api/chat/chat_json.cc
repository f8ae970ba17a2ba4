#include "api/chat/chat_json.h"

#include <nlohmann/json.hpp>

#include "absl/strings/escaping.h"
#include "api/chat/program.h"
#include "common/lenient_json.h"
#include "common/status.h"
#include "common/text.h"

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
  for (const v1::ProgramFile& file : result.files()) {
    json["files"].push_back(
        {{"name", file.name()}, {"base64", absl::Base64Escape(file.content())}});
  }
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
    case Event::kRetry:
      return {{"t", "retry"}, {"notice", event.retry().notice()}};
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

absl::Status ReadFileJson(const nlohmann::json& item, v1::ProgramFile& file) {
  const bool is_text = lenient::At(item, "text").is_string();
  const bool is_base64 = lenient::At(item, "base64").is_string();
  if (!lenient::At(item, "name").is_string() || is_text == is_base64 || item.size() != 2) {
    return Invalid("each of `files` must have two strings: `name`, and `text` or `base64`");
  }
  file.set_name(lenient::TextAt(item, "name"));
  if (is_text) {
    file.set_content(lenient::TextAt(item, "text"));
  } else if (!absl::Base64Unescape(lenient::TextAt(item, "base64"), file.mutable_content())) {
    return Invalid("the `base64` of ", Quoted(file.name()), " is not Base64");
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<ProgramFiles> ParseProgramFiles(const nlohmann::json& list) {
  if (!list.is_null() && !list.is_array()) return Invalid("`files` must be a list");
  ProgramFiles files;
  for (const nlohmann::json& item : list) RETURN_IF_ERROR(ReadFileJson(item, *files.Add()));
  RETURN_IF_ERROR(CheckProgramFiles(files));
  return files;
}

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
