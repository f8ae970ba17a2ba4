#include "orchestrator/engines/loose_files.h"

#include <re2/re2.h>

#include <algorithm>
#include <map>
#include <set>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "orchestrator/ecosystems/ecosystem.h"
#include "orchestrator/ecosystems/source_text.h"
#include "orchestrator/engines/definitions.h"
#include "orchestrator/trees/tree_paths.h"

namespace fixrunner::orchestrator {
namespace {

bool IsNumbered(absl::string_view path) {
  static const LazyRE2 kNumber = {R"(^V?\d)", RE2::Latin1};
  return HasMatch(BaseName(path), *kNumber);
}

// Frameworks and people find these by their place or name, so nothing need name them.
bool IsFoundByConvention(absl::string_view path) {
  static const LazyRE2 kConvention = {
      R"((?i)(^|/)((migrations?|migrate|versions|META-INF|locales?|i18n|\.changeset|changelog(\.d)?|)"
      R"(changes|newsfragments|docs?|src/main)/|(changelog|changes|news|history)(\.(md|rst|txt))?$|py\.typed$))",
      RE2::Latin1};
  return HasMatch(path, *kConvention);
}

class LooseFileFinder {
 public:
  LooseFileFinder(const Tree& source, const Change& change) : source_(source), change_(change) {
    for (const auto& [path, file] : change) {
      if (file && !source.contains(path)) AddLoose(path, file->content());
    }
  }

  std::vector<std::string> Find(const std::vector<std::string>& needed) {
    if (loose_.empty()) return {};
    for (const std::string& path : needed) Use(path);
    for (const auto& [path, file] : change_) {
      if (file && source_.contains(path)) FollowAddedLines(path);
    }
    std::set<absl::string_view> series;
    for (const auto& [path, file] : source_) {
      if (IsNumbered(path)) series.insert(FolderOf(path));
      FollowPathsIn(file.content());
    }
    // The names and contents of deleted files, which may only have moved.
    std::set<absl::string_view> gone;
    for (const auto& [path, file] : change_) {
      if (!file) gone.insert({BaseName(path), TextOf(source_, path)});
    }
    for (const auto& [path, file] : change_) {
      if ((IsNumbered(path) && series.contains(FolderOf(path))) || IsFoundByConvention(path) ||
          (file && (gone.contains(BaseName(path)) || gone.contains(file->content())))) {
        Use(path);
      }
    }
    while (!unread_.empty()) {
      const absl::string_view path = unread_.back();
      unread_.pop_back();
      FollowAddedLines(path);
    }
    return {loose_.begin(), loose_.end()};
  }

 private:
  void AddLoose(absl::string_view path, absl::string_view text) {
    loose_.insert(path);
    by_word_[BaseName(path)].push_back(path);
    by_word_[ModuleName(path)].push_back(path);
    for (absl::string_view folder = FolderOf(path);
         !folder.empty() && !HasFolder(source_, std::string(folder)); folder = FolderOf(folder)) {
      by_word_[BaseName(folder)].push_back(path);
    }
    // The tests do not compile a file that is for another system.
    const auto shares_names = [&](const Ecosystem& ecosystem) {
      return ecosystem.folder_is_one_scope && IsSourceOf(ecosystem, path);
    };
    if (std::ranges::none_of(Ecosystems(), shares_names) ||
        absl::StrContains(text, "func main()")) {
      return;
    }
    for (const absl::string_view name : DefinitionsIn(text)) by_word_[name].push_back(path);
  }

  void Use(absl::string_view path) {
    if (loose_.erase(path) > 0) unread_.push_back(path);
  }

  void UseNamed(absl::string_view word) {
    const auto named = by_word_.extract(word);
    if (named.empty()) return;
    for (const absl::string_view path : named.mapped()) Use(path);
  }

  void FollowAddedLines(absl::string_view path) {
    static const LazyRE2 kWord = {R"([\w.@+\x80-\xff-]*[\w\x80-\xff])", RE2::Latin1};
    const absl::flat_hash_set<absl::string_view> old = absl::StrSplit(TextOf(source_, path), '\n');
    for (const absl::string_view line :
         absl::StrSplit(change_.find(path)->second->content(), '\n')) {
      if (old.contains(line)) continue;
      for (const absl::string_view word : IdentifiersIn(line)) UseNamed(word);
      for (const Captures& word : EveryMatch(line, *kWord)) {
        UseNamed(word[0]);
        UseNamed(ModuleName(word[0]));
      }
    }
  }

  // Any word is somewhere in a large source, so there only a relative path counts.
  void FollowPathsIn(absl::string_view text) {
    static const LazyRE2 kPath = {R"(['"]\.\.?/(?:[\w.-]+/)*([\w.-]+)['"])", RE2::Latin1};
    for (const Captures& path : EveryMatch(text, *kPath)) {
      if (!source_names_.contains(ModuleName(path[1]))) UseNamed(ModuleName(path[1]));
    }
  }

  static absl::flat_hash_set<absl::string_view> ModulesOf(const Tree& tree) {
    absl::flat_hash_set<absl::string_view> names;
    for (const auto& [path, file] : tree) names.insert(ModuleName(path));
    return names;
  }

  const Tree& source_;
  const Change& change_;
  const absl::flat_hash_set<absl::string_view> source_names_ = ModulesOf(source_);
  std::set<absl::string_view> loose_;
  // The new files that each word would name.
  std::map<absl::string_view, std::vector<absl::string_view>> by_word_;
  // New files that are in use, and have yet to be followed.
  std::vector<absl::string_view> unread_;
};

}  // namespace

std::vector<std::string> LooseFiles(const Tree& source, const Change& change,
                                    const std::vector<std::string>& needed) {
  return LooseFileFinder(source, change).Find(needed);
}

}  // namespace fixrunner::orchestrator
