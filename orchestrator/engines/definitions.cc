#include "orchestrator/engines/definitions.h"

#include <re2/re2.h>

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "orchestrator/ecosystems/ecosystem.h"
#include "orchestrator/ecosystems/source_text.h"
#include "orchestrator/ecosystems/test_text.h"

namespace fixrunner::orchestrator {

std::vector<absl::string_view> IdentifiersIn(absl::string_view text) {
  std::vector<absl::string_view> names;
  const char* const end = text.data() + text.size();
  for (const char* at = text.data(); at < end; ++at) {
    const char* const begin = at;
    while (at < end && (absl::ascii_isalnum(*at) || *at == '_' || (*at & 0x80) != 0)) ++at;
    if (at > begin && !absl::ascii_isdigit(*begin)) names.emplace_back(begin, at - begin);
    if (at == end) break;
  }
  return names;
}

std::vector<absl::string_view> DefinitionsIn(absl::string_view text) {
  static const LazyRE2 kHeading = {
      // After a keyword.
      R"((?m)^(?:[ \t]*(?:(?:export|default|async|pub(?:\(\w+\))?|public|private|protected|static|)"
      R"(final|abstract|sealed|const|unsafe|typedef|data|open|override|internal|suspend) +)*)"
      R"((?:def|class|fn|fun|func(?: \([^)\n]*\))?|function\*?|struct|enum|trait|interface|type|)"
      R"(record) +(\w+)(?:[ \r]*(?:[(<:{\[=]|$)| (?:extends|implements|struct|interface)\b))"
      // A function that is assigned.
      R"(|[ \t]*(?:[\w$]+(?:[ .]| = ))*(\w+) *[=:] *(?:async +)?)"
      R"((?:function\b|(?:\([^()\n]*\)[^=()\n]*|\w+ *)=>))"
      // One that is registered under a name.
      R"(|[\w.]+\((?:[\w.]+, *)?['"](\w+)['"], *(?:async +)?(?:function\b|\())"
      // A method, or a function of C's kin.
      R"(|[ \t]*(?:[\w<@][\w<>\[\],.?*&:]*[ \t*&]+)*(?:\w+::)*(\w+)(?:<[^>\n]*>)?)"
      R"(\((?:[^;()]|\(\w*\))*\)[^;=()\n]*\n?[ \t]*\{)"
      // A value at the top level.
      R"(|(?:(?:export|pub|const|static|var|let) +)*(?:\w+\.)*(\w+)(?::[^=\n]+)? +=(?: require\()?))",
      RE2::Latin1};
  static const LazyRE2 kOther = {
      R"(^\s*((if|for|while|switch|catch)\b|(else|match|return|await|new) )|require\($)",
      RE2::Latin1};
  std::vector<absl::string_view> names;
  for (const Captures& match : EveryMatch(text, *kHeading)) {
    if (HasMatch(match[0], *kOther)) continue;
    names.push_back(*std::ranges::find_if_not(match.begin() + 1, match.end(),
                                              [](absl::string_view name) { return name.empty(); }));
  }
  return names;
}

absl::string_view BodyOf(absl::string_view name, absl::string_view text) {
  const absl::string_view block = BlockAt(text, OffsetOf(name, text));
  const size_t begin = OffsetOf(block, text);
  const size_t end = begin + block.size();
  // As in `a.x =` above `a.y = function`.
  if (end == text.size() || !absl::EndsWith(absl::StripAsciiWhitespace(block), "=")) return block;
  const absl::string_view value = BlockAt(text, end);
  return text.substr(begin, OffsetOf(value, text) + value.size() - begin);
}

absl::string_view ModuleName(absl::string_view path) {
  static const auto& entries = *new Words(OfAllEcosystems(&Ecosystem::entry_modules));
  const absl::string_view stem = BaseName(path).substr(0, BaseName(path).find('.', 1));
  const bool is_entry = std::ranges::count(entries, stem) > 0 && !FolderOf(path).empty();
  return is_entry ? BaseName(FolderOf(path)) : stem;
}

}  // namespace fixrunner::orchestrator
