#include "orchestrator/runs/change/split_change.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "orchestrator/ecosystems/ecosystem.h"
#include "orchestrator/ecosystems/source_text.h"
#include "orchestrator/trees/tree_paths.h"

namespace fixrunner::orchestrator {
namespace {

std::optional<File> StateIn(const Tree& tree, const std::string& path) {
  const File* file = FindFile(tree, path);
  return file == nullptr ? std::nullopt : std::optional(*file);
}

// Where a file has taken a folder's place, or the reverse, what is put back wins.
Tree WithUndone(Tree tree, const Change& undoing) {
  for (const auto& [path, file] : undoing) {
    if (!file) continue;
    const auto below = FilesUnder(tree, path);
    tree.erase(below.begin(), below.end());
    if (const auto above = FileAbove(tree, path)) tree.erase(*above);
  }
  return WithChange(std::move(tree), undoing);
}

const Ecosystem* EcosystemOfCode(absl::string_view path) {
  const auto found = std::ranges::find_if(
      Ecosystems(), [&](const Ecosystem& ecosystem) { return IsSourceOf(ecosystem, path); });
  return found == Ecosystems().end() ? nullptr : &*found;
}

bool DefinesTests(const Tree& tree, absl::string_view path) {
  const Ecosystem* ecosystem = EcosystemOfCode(path);
  return ecosystem != nullptr && ecosystem->test_definition != nullptr &&
         HasMatch(TextOf(tree, path), ecosystem->test_definition);
}

}  // namespace

SplitChange Split(const Tree& base, const Protection& of_base, const Tree& head,
                  const Protection& of_head) {
  SplitChange split;
  Change no_source;
  Change proves_nothing;
  Change no_tests;
  Change no_runner;
  Change no_dependencies;
  for (const auto& [path, now] : ChangeBetween(base, head)) {
    const std::optional<File> before = StateIn(base, path);
    // A change has no say in what the files that were there are.
    const Role role = (before ? of_base : of_head).RoleOf(path);
    if (role != Role::kSource && role != Role::kTest) split.settings.push_back(path);
    if (role == Role::kDependencies) no_dependencies.emplace(path, before);
    if (role == Role::kRunner) no_runner.emplace(path, before);
    if (role == Role::kTest || role == Role::kHooks) no_tests.emplace(path, before);
    if (role != Role::kSource) continue;

    // The tests inside a source file come and go with it.
    const std::optional<File> code = before && now ? of_base.WithOwnInlineTests(path, now) : now;
    if (code != now) no_tests.emplace(path, code);
    const std::optional<File> undone =
        code == now ? before : of_head.WithOwnInlineTests(path, before);
    if (code == before && undone == now) continue;
    split.sources.insert(path);
    no_source.emplace(path, undone);
    // No part of it could be trusted, as when it gives the tests other code than users get.
    if (code == before) proves_nothing.emplace(path, now);
  }
  for (const auto& [path, file] : no_tests) split.tests.insert(path);

  split.old_source = WithUndone(head, no_source);
  split.without = WithChange(split.old_source, proves_nothing);
  split.edits_code = std::ranges::any_of(split.sources, EcosystemOfCode);
  if (!split.edits_code) {
    split.without = WithUndone(WithUndone(std::move(split.without), no_runner), no_dependencies);
  }
  split.old_tests = WithUndone(WithUndone(head, no_tests), no_runner);
  split.old_manifests = WithUndone(split.old_tests, no_dependencies);
  return split;
}

std::vector<std::string> TestFilesAffected(const SplitChange& change, const Tree& tree,
                                           const Tree& like) {
  constexpr size_t kMaxEdited = 100;
  const Change edited = ChangeBetween(like, tree);
  if (edited.size() > kMaxEdited) return {};
  std::set<std::string> files;
  for (const auto& [path, file] : edited) {
    // Any test may use a helper, data or a setting.
    if (!change.tests.contains(path) || (!DefinesTests(tree, path) && !DefinesTests(like, path))) {
      return {};
    }
    files.insert(path);
    const Ecosystem& ecosystem = *EcosystemOfCode(path);
    const RE2 definition(ecosystem.test_definition, RE2::Latin1);
    const absl::string_view stem = BaseName(path).substr(0, BaseName(path).rfind('.'));
    for (const auto& [other, text] : tree) {
      if (!IsSourceOf(ecosystem, other)) continue;
      const bool may_use_it = ecosystem.folder_is_one_scope
                                  ? FolderOf(other) == FolderOf(path)
                                  : absl::StrContains(text.content(), stem);
      if (may_use_it && HasMatch(text.content(), definition)) files.insert(other);
    }
  }
  return {files.begin(), files.end()};
}

}  // namespace fixrunner::orchestrator
