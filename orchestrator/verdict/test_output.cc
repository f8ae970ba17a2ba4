#include "orchestrator/verdict/test_output.h"

#include <re2/re2.h>

#include <string>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"

namespace fixrunner::orchestrator {
namespace {

bool Has(absl::string_view text, const RE2& pattern) {
  return RE2::PartialMatch({text.data(), text.size()}, pattern);
}

// The lines that name the file, and those that use a variable which such a line sets.
std::vector<absl::string_view> LinesAbout(absl::string_view name, absl::string_view source) {
  static const LazyRE2 kAssignment = {R"((\w+)\s*(?::[\w &]*)?=[^=>])", RE2::Latin1};
  if (!absl::StrContains(source, name)) return {};
  std::vector<absl::string_view> lines = absl::StrSplit(source, '\n');
  std::string pattern = RE2::QuoteMeta(std::string(name));
  for (const absl::string_view line : lines) {
    const size_t at = line.find(name);
    std::string variable;
    if (at != line.npos && RE2::PartialMatch({line.data(), at}, *kAssignment, &variable)) {
      absl::StrAppend(&pattern, R"(|\b)", variable, R"(\b)");
    }
  }
  const RE2 mention(pattern, RE2::Latin1);
  std::erase_if(lines, [&](absl::string_view line) { return !Has(line, mention); });
  return lines;
}

}  // namespace

bool LooksLikeTestOutput(absl::string_view path,
                         const std::vector<absl::string_view>& test_sources) {
  static const LazyRE2 kExpectedName = {
      R"((?i)expect|golden|snap|baseline|approved|(^|[^a-z])(ref|reference|want|gold|answer)s?($|[^a-z]))",
      RE2::Latin1};
  static const LazyRE2 kOutputFolder = {
      R"((?i)(^|[/_.-])(out|output|te?mp|build|dist|generated|actual|result|report|log|cache|artifact|scratch)s?_*/)",
      RE2::Latin1};
  static const LazyRE2 kOutputName = {
      R"((?i)(^|[_.-])(out|output|te?mp|generated|actual|received|result|report|log)s?($|[_.-]))",
      RE2::Latin1};
  static const LazyRE2 kCode = {
      R"(\.(py|[cm]?[jt]sx?|go|rs|java|kts?|groovy|scala|c|cc|cpp|h|hpp|rb|sh|bats|toml|lock|mod|sum)$)",
      RE2::Latin1};
  static const LazyRE2 kExpects = {R"((?i)expected|golden|\bwant|update)", RE2::Latin1};
  static const LazyRE2 kWrites = {
      R"((?i)write|save|dump|export\w*\(|create|append|\.to_\w+\(|\bout(put)?(_?(file|path))?\b\s*[:=]|)"
      R"(,\s*(mode=)?["'][wa]b?\+?["']|\s>>?\s*["$\w./]*/)",
      RE2::Latin1};
  if (Has(path, *kExpectedName)) return false;
  const bool in_output_folder = Has(path, *kOutputFolder);
  if (Has(path, *kCode) && !in_output_folder) return false;

  const absl::string_view name = path.substr(path.rfind('/') + 1);
  bool is_written = false;
  for (const absl::string_view source : test_sources) {
    for (const absl::string_view line : LinesAbout(name, source)) {
      // Of a line that only uses it, the word may be about the other side of a comparison.
      const size_t at = line.find(name);
      if (at != line.npos && Has(line.substr(0, at), *kExpects)) return false;
      is_written |= Has(line, *kWrites) && !Has(line, *kExpects);
    }
  }
  return is_written || in_output_folder || Has(name, *kOutputName);
}

}  // namespace fixrunner::orchestrator
