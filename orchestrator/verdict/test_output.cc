#include "orchestrator/verdict/test_output.h"

#include <re2/re2.h>

#include <algorithm>
#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"

namespace fixrunner::orchestrator {
namespace {

bool Has(absl::string_view text, const RE2& pattern) {
  return RE2::PartialMatch({text.data(), text.size()}, pattern);
}

// The lines that match `naming`, and those that use a variable which such a line sets.
std::vector<absl::string_view> LinesAbout(const RE2& naming, absl::string_view source) {
  if (!Has(source, naming)) return {};
  const RE2 assignment(absl::StrCat(R"((\w+)\s*(?::[\w &]*)?=(?:[^=>].*)?)", naming.pattern()),
                       RE2::Latin1);
  std::vector<absl::string_view> lines = absl::StrSplit(source, '\n');
  std::string pattern = naming.pattern();
  for (const absl::string_view line : lines) {
    std::string variable;
    if (RE2::PartialMatch({line.data(), line.size()}, assignment, &variable)) {
      absl::StrAppend(&pattern, R"(|\b)", variable, R"(\b)");
    }
  }
  const RE2 mention(pattern, RE2::Latin1);
  std::erase_if(lines, [&](absl::string_view line) { return !Has(line, mention); });
  return lines;
}

bool Expects(absl::string_view text) {
  static const LazyRE2 kExpects = {R"((?i)expected|golden|\bwant|update)", RE2::Latin1};
  return Has(text, *kExpects);
}

bool Compares(absl::string_view line) {
  static const LazyRE2 kCompares = {R"((?i)\b(file|dir)?cmp|\bdiff\b|compare)", RE2::Latin1};
  return Has(line, *kCompares);
}

bool Writes(absl::string_view line) {
  static const LazyRE2 kWrites = {
      R"((?i)write|save|dump|export\w*\(|create|append|\.to_\w+\(|to\w*file\w*\(|["' ]--out|)"
      R"(,\s*(mode=)?["'][wa]b?\+?["']|\s>>?\s*["$\w./]*/)",
      RE2::Latin1};
  static const LazyRE2 kSetsOutput = {R"((?i)\bout(put)?(_?(file|path|dir))?\b\s*[:=])",
                                      RE2::Latin1};
  static const LazyRE2 kReads = {R"((?i)read|load|open)", RE2::Latin1};
  return !Expects(line) &&
         (Has(line, *kWrites) || (Has(line, *kSetsOutput) && !Has(line, *kReads)));
}

// For a file whose name the tests work out, or leave to the code.
bool WritesInto(const std::string& folder, const std::vector<absl::string_view>& test_sources) {
  const RE2 naming(absl::StrCat(R"(["'`/])", RE2::QuoteMeta(folder), R"(["'`/])"), RE2::Latin1);
  return std::ranges::any_of(test_sources, [&](absl::string_view source) {
    return std::ranges::any_of(LinesAbout(naming, source), [](absl::string_view line) {
      return Writes(line) && !Compares(line);
    });
  });
}

}  // namespace

OutputSign SignOfTestOutput(absl::string_view path,
                            const std::vector<absl::string_view>& test_sources) {
  static const LazyRE2 kExpectedName = {
      R"((?i)expect|golden|snap|baseline|approved|(^|[^a-z])(ref|reference|want|gold|answer)s?($|[^a-z]))",
      RE2::Latin1};
  static const LazyRE2 kOutputFolder = {
      R"((?i)((?:[^/]*[_.-]|\b)(?:out|output|te?mp|build|dist|generated|actual|result|report|log|cache|artifact|scratch)s?_*)/)",
      RE2::Latin1};
  static const LazyRE2 kOutputName = {
      R"((?i)(^|[_.-])(out|output|te?mp|generated|actual|received|result|report|log)s?($|[_.-]))",
      RE2::Latin1};
  static const LazyRE2 kCode = {
      R"(\.(py|[cm]?[jt]sx?|go|rs|java|kts?|groovy|scala|c|cc|cpp|h|hpp|rb|sh|bats|toml|lock|mod|sum)$)",
      RE2::Latin1};
  if (Has(path, *kExpectedName)) return OutputSign::kNone;
  std::string folder;
  const bool in_output_folder =
      RE2::PartialMatch({path.data(), path.size()}, *kOutputFolder, &folder);
  if (Has(path, *kCode) && !in_output_folder) return OutputSign::kNone;

  const absl::string_view name = path.substr(path.rfind('/') + 1);
  const RE2 naming(RE2::QuoteMeta(std::string(name)), RE2::Latin1);
  bool is_written = in_output_folder && WritesInto(folder, test_sources);
  bool may_be_reference = false;
  for (const absl::string_view source : test_sources) {
    for (const absl::string_view line : LinesAbout(naming, source)) {
      // Of a line that only uses it, the word may be about the other side of a comparison.
      const size_t at = line.find(name);
      if (at != line.npos && Expects(line.substr(0, at))) return OutputSign::kNone;
      is_written |= Writes(line) && !Compares(line);
      // What the test writes may be another file of the same name.
      may_be_reference |= !in_output_folder && Compares(line) && !Expects(line);
    }
  }
  if (is_written && !may_be_reference) return OutputSign::kATestWritesIt;
  return in_output_folder || Has(name, *kOutputName) ? OutputSign::kItsName : OutputSign::kNone;
}

}  // namespace fixrunner::orchestrator
