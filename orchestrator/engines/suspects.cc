#include "orchestrator/engines/suspects.h"

#include <re2/re2.h>

#include <algorithm>
#include <filesystem>
#include <map>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "common/left_out.h"
#include "orchestrator/ecosystems/ecosystem.h"
#include "orchestrator/ecosystems/source_text.h"

namespace fixrunner::orchestrator {
namespace {

namespace fs = std::filesystem;

constexpr size_t kMaxSuspects = 12;
constexpr size_t kMaxSubjectsOfTest = 4;

const Words& EntryModules() {
  static const auto& stems = *new Words(OfAllEcosystems(&Ecosystem::entry_modules));
  return stems;
}

// What other files call it: `sum` for sum.js and for sum/index.js.
std::string ModuleName(const fs::path& path) {
  const std::string stem = path.stem();
  const bool is_entry = std::ranges::count(EntryModules(), stem) > 0;
  return is_entry && path.has_parent_path() ? path.parent_path().filename().string() : stem;
}

std::set<std::string> WordsOf(absl::string_view text) {
  return absl::StrSplit(text, absl::ByAnyChar(" \t\r\"'`/.,:;(){}"), absl::SkipEmpty());
}

// What a test's own name and its imports speak of.
std::set<std::string> ModulesNamedBy(const fs::path& path, absl::string_view text) {
  static const auto& import =
      *new RE2(R"((?m)^(.*\b(?:)" +
               absl::StrJoin(OfAllEcosystems(&Ecosystem::import_keywords), "|") + R"()\b.*)$)");
  static const LazyRE2 kImportsPackage = {R"(\.\./?['"])"};
  std::set<std::string> names = absl::StrSplit(path.stem().native(), absl::ByAnyChar("._"));
  for (const Captures& match : EveryMatch(text, import)) {
    const absl::string_view line = match[1];
    names.merge(WordsOf(line));
    if (HasMatch(line, *kImportsPackage))
      names.insert(EntryModules().begin(), EntryModules().end());
  }
  return names;
}

bool IsSameLanguage(const fs::path& a, const fs::path& b) {
  return a.extension() == b.extension() ||
         std::ranges::any_of(Ecosystems(), [&](const Ecosystem& ecosystem) {
           return std::ranges::count(ecosystem.extensions, a.extension().native()) > 0 &&
                  std::ranges::count(ecosystem.extensions, b.extension().native()) > 0;
         });
}

class SuspectFinder {
 public:
  explicit SuspectFinder(const EngineContext& context) : context_(context) {
    for (const auto& [path, file] : context.source) by_name_.emplace(BaseName(path), path);
  }

  // Takes `src/a.ts:12`, `(/repo/src/a.ts:12:3)`, `File "src/a.py", line 12` and the like.
  void Scan(absl::string_view text) {
    static const auto& place = *new RE2(R"(([\pL\pN_@+./-]+\.\w+)(?:(?::|\(|", line )(\d{1,9}))?)");
    for (const Captures& match : EveryMatch(text, place)) {
      int line = 0;
      if (absl::SimpleAtoi(match[2], &line)) Add(Resolve(match[1]), line);
    }
  }

  void Add(const std::string& path, int line = 0) {
    const File* file = FindFile(context_.source, path);
    if (file == nullptr || file->kind() == v1::FILE_KIND_SYMLINK || IsEnvFile(path)) return;
    const auto known = std::ranges::find(suspects_, path, &Suspect::path);
    if (known != suspects_.end()) {
      if (line > 0) known->lines.insert(line);
    } else if (suspects_.size() < kMaxSuspects) {
      suspects_.push_back({path, line > 0 ? std::set{line} : std::set<int>{}});
      if (context_.is_protected(path)) AddSubjectsOf(path, file->content());
    }
  }

  std::vector<Suspect> Take() { return std::move(suspects_); }

 private:
  // Empty if the name is of no one file of the source.
  std::string Resolve(absl::string_view name) const {
    if (absl::StrContains(name, "/usr/")) return "";
    for (const std::string& installed : dependency_paths_) {
      if (absl::StrContains(name, installed)) return "";
    }
    // The name may begin with the workspace's folder, or lack a package's.
    const std::string whole = "/" + std::string(name);
    std::string longest_suffix;
    std::vector<std::string> longer;
    const auto [first, last] = by_name_.equal_range(std::string(BaseName(whole)));
    for (auto at = first; at != last; ++at) {
      const std::string& path = at->second;
      if (whole.ends_with("/" + path) && path.size() > longest_suffix.size()) longest_suffix = path;
      if (path.ends_with(whole)) longer.push_back(path);
    }
    return longest_suffix.empty() && longer.size() == 1 ? longer.front() : longest_suffix;
  }

  // A failed assertion's trace ends in the test, and never reaches the code that is wrong.
  void AddSubjectsOf(const fs::path& test, absl::string_view text) {
    const std::set<std::string> names = ModulesNamedBy(test, text);
    size_t added = 0;
    for (const auto& [path, file] : context_.source) {
      if (names.contains(ModuleName(path)) && IsSameLanguage(test, path) &&
          !context_.is_protected(path)) {
        Add(path);
        if (++added == kMaxSubjectsOfTest) return;
      }
    }
  }

  const EngineContext& context_;
  const Words dependency_paths_ = OfAllEcosystems(&Ecosystem::dependency_paths);
  std::multimap<std::string, std::string> by_name_;
  std::vector<Suspect> suspects_;
};

}  // namespace

std::vector<Suspect> FindSuspects(const Feedback& feedback, const EngineContext& context) {
  SuspectFinder finder(context);
  for (const v1::TestResult& failure : feedback.failures) {
    finder.Scan(failure.message());
    finder.Add(failure.file());
  }
  finder.Scan(feedback.output);
  return finder.Take();
}

}  // namespace fixrunner::orchestrator
