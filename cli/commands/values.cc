#include "cli/commands/values.h"

#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "api/rules/command_line.h"
#include "cli/view/phrases.h"
#include "common/status.h"

namespace fixrunner::cli {

absl::StatusOr<std::vector<std::string>> SplitCommand(absl::string_view flag,
                                                      absl::string_view command) {
  const std::string escaped = absl::StrReplaceAll(
      "sh -c " + ShellWord(command), {{"\\", "\\\\"}, {"\"", "\\\""}, {"$", "\\$"}, {"`", "\\`"}});
  return fixrunner::SplitCommand(flag, command, absl::StrCat(flag, " \"", escaped, "\""));
}

absl::StatusOr<int64_t> ParseAgeSeconds(absl::string_view flag, absl::string_view text) {
  constexpr std::pair<absl::string_view, int64_t> kUnits[] = {
      {"s", 1}, {"m", 60}, {"h", 3600}, {"d", 86'400}, {"w", 604'800}};
  if (text == "0") return 0;
  for (const auto& [suffix, seconds] : kUnits) {
    absl::string_view number = text;
    if (uint32_t count = 0;
        absl::ConsumeSuffix(&number, suffix) && absl::SimpleAtoi(number, &count)) {
      return count * seconds;
    }
  }
  return Invalid(flag, " must be 0 or an age with its unit, such as 90m, 12h or 30d, not ",
                 Quoted(text));
}

}  // namespace fixrunner::cli
