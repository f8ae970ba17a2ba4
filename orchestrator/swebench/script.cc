#include "orchestrator/swebench/script.h"

#include <algorithm>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "orchestrator/ecosystems/source_text.h"
#include "orchestrator/swebench/facts.h"

namespace fixrunner::orchestrator {
namespace {

bool RemovesOnly(absl::string_view line, const std::set<std::string>& files) {
  if (!absl::ConsumePrefix(&line, "rm ")) return false;
  const std::vector<std::string> words =
      absl::StrSplit(line, absl::ByAnyChar(" '\""), absl::SkipEmpty());
  return std::ranges::all_of(
      words, [&](const std::string& word) { return word[0] == '-' || files.contains(word); });
}

}  // namespace

EvalScript EvalScript::Read(absl::string_view text, const std::set<std::string>& test_files) {
  static const LazyRE2 kDocument = {R"(^(?:[^#<]*[^<])?<<-? *['"]?([A-Za-z_]\w*))", RE2::Latin1};
  static const LazyRE2 kLeftOut = {
      R"(^(#|set -\w*x|git (apply|checkout|config|status|show|-c) ?[^;&|]*$|patch ))", RE2::Latin1};
  EvalScript script;
  // The line that ends the here-document which is being read.
  absl::string_view document_end;
  bool keeps = true;
  for (absl::string_view line : absl::StrSplit(absl::StripSuffix(text, "\n"), '\n')) {
    line = absl::StripSuffix(line, "\r");
    if (!document_end.empty()) {
      if (absl::StripLeadingAsciiWhitespace(line) == document_end) document_end = {};
    } else if (absl::StrContains(line, ">>>>> End Test Output")) {
      break;
    } else if (absl::StrContains(line, ">>>>> Start Test Output")) {
      script.preparation = std::exchange(script.tests, {});
      continue;
    } else {
      if (const auto document = FirstMatch(line, *kDocument)) document_end = (*document)[1];
      keeps = !line.empty() && !HasMatch(line, *kLeftOut) && !RemovesOnly(line, test_files);
    }
    if (keeps) absl::StrAppend(&script.tests, line, "\n");
  }
  return script;
}

std::string EvalScript::Runnable() const {
  return absl::StrCat(Read(SwebenchText("script_start.sh"), {}).tests,
                      "exec 9>&1 >/tmp/preparation.log 2>&1\n"
                      "trap 'cat /tmp/preparation.log >&9' EXIT\n",
                      preparation, "trap - EXIT; exec >&9 2>&1 9>&-\n", tests);
}

}  // namespace fixrunner::orchestrator
