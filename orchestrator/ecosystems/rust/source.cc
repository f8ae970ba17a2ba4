#include "orchestrator/ecosystems/rust/source.h"

#include <deque>
#include <filesystem>
#include <map>
#include <set>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "orchestrator/ecosystems/rust/syntax.h"

namespace fixrunner::orchestrator {
namespace {

// How often the code that ships asks whether it is being tested.
size_t CountTestSwitches(absl::string_view source) {
  static const LazyRE2 kSwitch = {
      R"(\bcfg\s*!\s*[(\[{][^;{]*?\b(doc)?test\b|\bcfg\s*\([^\]]*?\bnot\s*\(\s*(test|doc|doctest)\b)",
      RE2::Latin1};
  return EveryMatch(MaskRust(source), *kSwitch).size();
}

// With the blank space before it, so that no trace is left.
Splice Removal(absl::string_view item, absl::string_view source) {
  const size_t begin = OffsetOf(item, source);
  return {source.substr(0, begin).find_last_not_of(" \t\r\n") + 1, begin + item.size(), ""};
}

std::vector<Splice> RestoreItems(const std::vector<RustTestItem>& original,
                                 const std::vector<RustTestItem>& patched,
                                 absl::string_view patched_file) {
  std::map<std::string, std::deque<const RustTestItem*>> unmatched;
  for (const RustTestItem& item : original) unmatched[item.modules + item.name].push_back(&item);
  std::set<const RustTestItem*> matched;
  std::vector<Splice> splices;
  for (const RustTestItem& item : patched) {
    std::deque<const RustTestItem*>& namesakes = unmatched[item.modules + item.name];
    if (namesakes.empty()) {
      splices.push_back(Removal(item.text, patched_file));
      continue;
    }
    const size_t begin = OffsetOf(item.text, patched_file);
    splices.push_back({begin, begin + item.text.size(), std::string(namesakes.front()->text)});
    matched.insert(namesakes.front());
    namesakes.pop_front();
  }
  // One that was deleted further in has no sure place. Its tests then count as missing.
  for (const RustTestItem& item : original) {
    if (!item.is_top_level || matched.contains(&item)) continue;
    splices.push_back(
        {patched_file.size(), patched_file.size(), absl::StrCat("\n", item.text, "\n")});
  }
  return splices;
}

std::string Normal(const std::string& path) {
  return std::filesystem::path(path).lexically_normal().native();
}

void AddModulePaths(absl::string_view path, const RustTestItem& item,
                    std::vector<std::string>& paths) {
  static const LazyRE2 kOwnsItsFolder = {R"((^|/)(mod|lib|main|bin/[^/]*)\.rs$)", RE2::Latin1};
  static const LazyRE2 kPath = {R"re(#\[path\s*=\s*"([^"]+)")re", RE2::Latin1};
  absl::string_view name = item.name;
  if (!absl::ConsumePrefix(&name, "mod ")) return;
  const absl::string_view folder =
      FirstMatch(path, *kOwnsItsFolder) ? FolderOf(path) : absl::StripSuffix(path, ".rs");
  const std::string stem = PathIn(folder, absl::StrCat(item.modules, name));
  paths.push_back(stem + "/");
  if (!absl::EndsWith(item.text, ";")) return;
  const std::optional<Captures> named = FirstMatch(item.text, *kPath);
  paths.push_back(named ? Normal(PathIn(FolderOf(path), (*named)[1])) : stem + ".rs");
}

}  // namespace

std::optional<std::string> RestoreRustTests(absl::string_view original, absl::string_view patched) {
  const RustOutline before = OutlineRust(original);
  const RustOutline after = OutlineRust(patched);
  const auto has_examples = [](const Documentation& text) { return !text.examples.empty(); };
  if (patched.empty() &&
      (!before.tests.empty() || std::ranges::any_of(before.documentation, has_examples))) {
    return std::string(original);
  }
  std::vector<Splice> splices = RestoreExamples(before.documentation, after.documentation, patched);
  for (Splice& splice : RestoreItems(before.tests, after.tests, patched)) {
    splices.push_back(std::move(splice));
  }
  std::string restored = WithSplices(patched, std::move(splices));
  // The tests would then run other code than users get. No part of such an edit can be trusted.
  if (CountTestSwitches(restored) > CountTestSwitches(original)) return std::string(original);
  if (restored == patched) return std::nullopt;
  return restored;
}

std::vector<std::string> RustTestPaths(absl::string_view path, absl::string_view source) {
  static const LazyRE2 kTestsOnly = {R"((?m)^#!\[cfg\(test\)\])", RE2::Latin1};
  static const LazyRE2 kIncludedDoc = {R"re(\bdoc\s*=\s*include_str!\(\s*"([^"]+)")re",
                                       RE2::Latin1};
  std::vector<std::string> paths;
  if (FirstMatch(source, *kTestsOnly)) paths.emplace_back(path);
  for (const Captures& included : EveryMatch(source, *kIncludedDoc)) {
    paths.push_back(Normal(PathIn(FolderOf(path), included[1])));
  }
  if (!absl::StrContains(source, "test")) return paths;
  for (const RustTestItem& item : OutlineRust(source).tests) AddModulePaths(path, item, paths);
  return paths;
}

std::optional<std::string> WithRustControls(absl::string_view original, absl::string_view source,
                                            const NewControlName& new_name) {
  // The debug_ macros pass in a release build, so they get none.
  constexpr std::pair<absl::string_view, absl::string_view> kFailing[] = {
      {"assert", "assert!($a == $b);"},     {"assert_eq", "assert_eq!($a, $b);"},
      {"assert_ne", "assert_ne!($a, $a);"}, {"matches", "assert!(matches!($a, $b));"},
      {"panic", R"(panic!("{}", $a);)"},    {"unreachable", R"(unreachable!("{}", $a);)"}};
  static const LazyRE2 kMacro = {R"(\b(\w+)!)", RE2::Latin1};
  static const LazyRE2 kTest = {
      R"(#\[(?:\w+::)?test\]\s*(?:#\[[^\]]*\]\s*)*((?:pub\s+)?(?:async\s+)?fn\s+(\w+)\s*\(\s*\)))",
      RE2::Latin1};
  const std::string masked = MaskRust(source);
  const std::vector<Captures> tests = EveryMatch(masked, *kTest);
  if (tests.empty()) return std::nullopt;

  const std::string masked_original = MaskRust(original);
  std::set<absl::string_view> used = {"assert"};
  for (const Captures& call : EveryMatch(masked_original, *kMacro)) used.insert(call[1]);
  std::string controls;
  for (const auto& [macro, statement] : kFailing) {
    if (!used.contains(macro)) continue;
    const std::string name = new_name();
    absl::StrAppend(&controls, "\n#[test]\nfn ", tests.back()[2], "_", name, "() {\n    ",
                    WithOperands(statement, name), "\n}\n");
  }
  // Beside a real test, a control sees the macros that it sees.
  const size_t end = EndOfRustItem(masked, OffsetOf(tests.back()[1], masked));
  return WithSplices(source, {{end, end, controls}});
}

}  // namespace fixrunner::orchestrator
