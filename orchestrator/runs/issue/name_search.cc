#include "orchestrator/runs/issue/name_search.h"

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "orchestrator/ecosystems/source_text.h"

namespace fixrunner::orchestrator {

std::string WithName(const char* pattern, const std::string& name) {
  return absl::StrReplaceAll(pattern, {{"%", RE2::QuoteMeta(name)}});
}

bool HasName(absl::string_view text, const char* pattern, const std::string& name) {
  return absl::StrContains(text, name) && HasMatch(text, WithName(pattern, name).c_str());
}

std::vector<std::string> HavingWordsOf(const std::string& name, std::vector<std::string> texts) {
  static const LazyRE2 kWord = {R"([A-Z]?[a-z]+|[A-Z]+)"};
  for (const Captures& word : EveryMatch(name, *kWord)) {
    if (IsAmong(word[0], "get is to")) continue;
    const RE2 either(
        absl::StrCat(R"((?i)\b()", word[0], "|", RE2::QuoteMeta(name), R"()(s|e?d|es|ing)?\b)"),
        RE2::Latin1);
    std::erase_if(texts, [&](const std::string& text) { return !HasMatch(text, either); });
  }
  return texts;
}

bool EndsWithPath(absl::string_view path, absl::string_view end) {
  return path == end || absl::EndsWith(path, absl::StrCat("/", end));
}

}  // namespace fixrunner::orchestrator
