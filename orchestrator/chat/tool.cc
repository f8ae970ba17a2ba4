#include "orchestrator/chat/tool.h"

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "api/chat/program.h"
#include "api/chat/program_files.h"
#include "common/lenient_json.h"
#include "common/status.h"
#include "common/text.h"
#include "orchestrator/chat/chat_text.h"

namespace fixrunner::orchestrator {
namespace {

constexpr char kToolName[] = "run_in_wasm_interpreter";

absl::string_view Paragraph(absl::string_view name) {
  return absl::StripTrailingAsciiWhitespace(ChatText(name));
}

}  // namespace

ToolSpec DescribeTool(const v1::InterpreterOffer& offer) {
  const std::string hosts = absl::StrJoin(offer.allowed_hosts(), ", ");
  const std::string description = absl::StrReplaceAll(
      Paragraph("tool.md"),
      {{"{timeout_ms}", absl::StrCat(offer.timeout_ms())},
       {"{memory_mb}", absl::StrCat(offer.memory_mb())},
       {"{max_files}", absl::StrCat(kMaxProgramFiles)},
       {"{max_files_mb}", absl::StrCat(kMaxProgramFileBytes >> 20)},
       {"{python}", offer.python().version()},
       {"{python_libraries}", absl::StrJoin(offer.python().libraries(), ", ")},
       {"{javascript}", offer.javascript().version()},
       {"{javascript_libraries}", absl::StrJoin(offer.javascript().libraries(), ", ")},
       {"{http}", hosts.empty() ? "Programs cannot reach the network."
                                : absl::StrReplaceAll(Paragraph("http.md"), {{"{hosts}", hosts}})},
       {"{store}", offer.has_store() ? Paragraph("store.md") : "There is no storage."}});
  return {kToolName, description, lenient::ParseObject(ChatText("tool.json"))};
}

absl::StatusOr<v1::Program> ReadCall(const ToolUse& call, bool cut_short) {
  if (call.name != kToolName) {
    return Invalid("there is no tool ", Quoted(call.name), ", only ", kToolName);
  }
  const nlohmann::json arguments = lenient::ParseObject(call.arguments);
  if (cut_short && arguments.empty()) {
    return Invalid(
        "your reply reached its length limit in the middle of this call: write a shorter program");
  }
  return ParseProgram(arguments);
}

std::string ResultText(const v1::Program& program, const v1::ProgramResult& result,
                       const std::string& written) {
  std::vector<std::string> parts;
  if (program.has_input() && !result.has_error()) {
    parts.push_back(result.stdout_text());
  } else {
    if (!result.stdout_text().empty()) parts.push_back("stdout:\n" + result.stdout_text());
    if (!result.stderr_text().empty()) parts.push_back("stderr:\n" + result.stderr_text());
    if (result.has_error()) parts.push_back("error: " + result.error());
  }
  if (!written.empty()) parts.push_back(written);
  return parts.empty() ? "(no output)" : absl::StrJoin(parts, "\n\n");
}

}  // namespace fixrunner::orchestrator
