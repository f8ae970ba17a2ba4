#include "cli/commands/values.h"

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "cli/view/phrases.h"
#include "common/status.h"

namespace fixrunner::cli {
namespace {

constexpr absl::string_view kOperators = "&|;<>`";

bool IsNameCharacter(char c) { return absl::ascii_isalnum(c) || c == '_'; }

// The start of `rest`, if a shell would act on it there. Else empty.
absl::string_view ShellSyntaxAt(absl::string_view rest) {
  if (absl::StrContains(kOperators, rest[0])) {
    return rest.substr(0, rest.find_first_not_of(kOperators));
  }
  const bool expands = rest.size() > 1 && rest[0] == '$' &&
                       (IsNameCharacter(rest[1]) || rest[1] == '(' || rest[1] == '{');
  if (expands) return rest.substr(0, rest.find_first_of(" \t\n"));
  return "";
}

absl::string_view LeadingAssignment(absl::string_view command) {
  const size_t name = std::ranges::find_if_not(command, IsNameCharacter) - command.begin();
  if (name == 0 || command.substr(name, 1) != "=") return "";
  return command.substr(0, name + 1);
}

absl::Status NeedsShell(absl::string_view flag, absl::string_view command,
                        absl::string_view syntax) {
  const std::string wrapped = "sh -c " + ShellWord(command);
  const std::string escaped =
      absl::StrReplaceAll(wrapped, {{"\\", "\\\\"}, {"\"", "\\\""}, {"$", "\\$"}, {"`", "\\`"}});
  return Invalid(flag, " is not given to a shell, so ", Quoted(syntax),
                 " would not work. To use a shell, write: ", flag, " \"", escaped, "\"");
}

// Moves quoted text, whose opening quote has been taken, to `word`. False: it is never closed.
bool TakeQuoted(char quote, absl::string_view& rest, std::string& word) {
  for (; !rest.empty() && rest[0] != quote; rest.remove_prefix(1)) {
    const bool escapes =
        quote == '"' && rest.size() > 1 && rest[0] == '\\' && absl::StrContains("\"\\$`", rest[1]);
    if (escapes) rest.remove_prefix(1);
    word += rest[0];
  }
  return absl::ConsumePrefix(&rest, absl::string_view(&quote, 1));
}

}  // namespace

absl::StatusOr<std::vector<std::string>> SplitCommand(absl::string_view flag,
                                                      absl::string_view command) {
  absl::string_view rest = absl::StripLeadingAsciiWhitespace(command);
  if (const absl::string_view assignment = LeadingAssignment(rest); !assignment.empty()) {
    return NeedsShell(flag, command, assignment);
  }
  std::vector<std::string> words;
  bool in_word = false;
  while (!rest.empty()) {
    if (const absl::string_view syntax = ShellSyntaxAt(rest); !syntax.empty()) {
      return NeedsShell(flag, command, syntax);
    }
    if (absl::ConsumePrefix(&rest, "\\\n")) continue;
    const char c = rest[0];
    rest.remove_prefix(1);
    if (c == '\n' && !absl::StripAsciiWhitespace(rest).empty()) {
      return Invalid(
          flag, " has several lines but takes one command; for more, use sh -c 'first && second'");
    }
    if (absl::ascii_isspace(c)) {
      in_word = false;
      continue;
    }
    if (!std::exchange(in_word, true)) words.emplace_back();
    if (c == '\\' && !rest.empty()) {
      words.back() += rest[0];
      rest.remove_prefix(1);
    } else if (c != '\'' && c != '"') {
      words.back() += c;
    } else if (!TakeQuoted(c, rest, words.back())) {
      return Invalid(flag, " has a quote that is never closed");
    }
  }
  return words;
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
