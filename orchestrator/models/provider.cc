#include "orchestrator/models/provider.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "common/ids.h"
#include "common/lenient_json.h"

namespace fixrunner::orchestrator {

bool IsBlank(absl::string_view text) { return absl::StripAsciiWhitespace(text).empty(); }

std::string ArgumentsText(const nlohmann::json& arguments) {
  if (arguments.is_null()) return "";
  return arguments.is_string() ? arguments.get<std::string>() : lenient::Print(arguments);
}

void AddCall(ToolUse call, std::vector<ToolUse>& calls) {
  if (call.id.empty() || std::ranges::count(calls, call.id, &ToolUse::id) > 0) {
    call.id = "call_" + RandomHex(12);
  }
  if (call.name.empty()) call.name = "unnamed";
  if (IsBlank(call.arguments)) call.arguments = "{}";
  calls.push_back(std::move(call));
}

}  // namespace fixrunner::orchestrator
