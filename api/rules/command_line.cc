#include "api/rules/command_line.h"

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "common/status.h"
#include "common/text.h"

namespace fixrunner {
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

absl::StatusOr<std::vector<std::string>> SplitCommand(absl::string_view what,
                                                      absl::string_view command,
                                                      absl::string_view with_shell) {
  const auto needs_shell = [&](absl::string_view syntax) {
    return Invalid(what, " is not given to a shell, so ", Quoted(syntax),
                   " would not work. To use a shell, write: ", with_shell);
  };
  absl::string_view rest = absl::StripLeadingAsciiWhitespace(command);
  if (const absl::string_view assignment = LeadingAssignment(rest); !assignment.empty()) {
    return needs_shell(assignment);
  }
  std::vector<std::string> words;
  bool in_word = false;
  while (!rest.empty()) {
    if (const absl::string_view syntax = ShellSyntaxAt(rest); !syntax.empty()) {
      return needs_shell(syntax);
    }
    if (absl::ConsumePrefix(&rest, "\\\n")) continue;
    const char c = rest[0];
    rest.remove_prefix(1);
    if (c == '\n' && !absl::StripAsciiWhitespace(rest).empty()) {
      return Invalid(
          what, " has several lines but takes one command; for more, use sh -c 'first && second'");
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
      return Invalid(what, " has a quote that is never closed");
    }
  }
  return words;
}

}  // namespace fixrunner
