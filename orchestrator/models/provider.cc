#include "orchestrator/models/provider.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "common/ids.h"
#include "common/lenient_json.h"

namespace fixrunner::orchestrator {

void Refused::Add(const Prompt& prompt, const std::string& what) {
  const std::lock_guard lock(mutex_);
  by_model_.emplace(prompt.model, what);
}

void Refused::AddIfNamed(const Prompt& prompt, const std::string& parameter,
                         absl::string_view refusal) {
  if (absl::StrContains(refusal, parameter)) Add(prompt, parameter);
}

bool Refused::Has(const Prompt& prompt, const std::string& what) const {
  const std::lock_guard lock(mutex_);
  return by_model_.contains({prompt.model, what});
}

void AppendParagraph(std::string& text, const std::string& more) {
  if (!more.empty()) absl::StrAppend(&text, text.empty() ? "" : "\n\n", more);
}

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
