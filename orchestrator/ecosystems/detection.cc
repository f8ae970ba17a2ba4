#include "orchestrator/ecosystems/detection.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "orchestrator/ecosystems/ecosystem.h"
#include "orchestrator/ecosystems/source_text.h"

namespace fixrunner::orchestrator {
namespace {

void Assign(const Words& words, v1::Argv& argv) {
  argv.mutable_words()->Assign(words.begin(), words.end());
}

ProjectCommands BestProject(const Tree& tree, absl::string_view test_program) {
  std::vector<std::pair<const Ecosystem*, ProjectCommands>> found;
  for (const Ecosystem& ecosystem : Ecosystems()) {
    std::optional<ProjectCommands> project = ecosystem.detect(tree);
    if (!project) continue;
    if (!found.empty() && found.back().second.is_guess) found.pop_back();
    found.emplace_back(&ecosystem, *std::move(project));
  }
  for (const auto& [ecosystem, project] : found) {
    if (HasMatch(test_program, ecosystem->test_programs)) return project;
  }
  for (const auto& [ecosystem, project] : found) {
    if (!project.test.empty()) return project;
  }
  return found.empty() ? ProjectCommands{} : found.front().second;
}

bool IsSymlink(const Tree::value_type& entry) {
  return entry.second.kind() == v1::FILE_KIND_SYMLINK;
}

InstallNeeds NeedsOf(const Tree& tree, const v1::Argv& install) {
  const Words words(install.words().begin(), install.words().end());
  if (words.empty()) return {.pinned = true};
  for (const Ecosystem& ecosystem : Ecosystems()) {
    if (ecosystem.install_needs == nullptr) continue;
    std::optional<InstallNeeds> needs = ecosystem.install_needs(tree, words);
    if (!needs) continue;
    // What such a manifest says lies in a file that was not looked at.
    if (std::any_of(needs->manifests.begin(), needs->manifests.end(), IsSymlink)) {
      needs->sources = SourceUse::kBuilds;
    }
    return *std::move(needs);
  }
  return {.sources = SourceUse::kBuilds};
}

}  // namespace

v1::Commands DetectCommands(const Tree& tree, const v1::Argv& test) {
  const ProjectCommands project =
      BestProject(tree, test.words().empty() ? "" : BaseName(test.words(0)));
  v1::Commands commands;
  if (!project.install.empty()) Assign(project.install, *commands.mutable_install());
  if (!project.test.empty()) Assign(project.test, *commands.mutable_test());
  if (!project.build.empty()) Assign(project.build, *commands.mutable_build());
  return commands;
}

std::string RecognisedKinds() {
  std::vector<Ecosystem> listed = Ecosystems();
  std::ranges::stable_sort(listed, {}, &Ecosystem::listing_order);
  Words kinds;
  for (const Ecosystem& one : listed) kinds.insert(kinds.end(), one.kinds.begin(), one.kinds.end());
  return absl::StrCat(absl::StrJoin(kinds.begin(), kinds.end() - 1, ", "), " and ", kinds.back());
}

InstallPlan PlanInstall(const Tree& tree, const v1::Argv& install, const v1::RunRequest& run) {
  const InstallNeeds needs = NeedsOf(tree, install);
  InstallPlan plan{.inputs = needs.sources == SourceUse::kNone ? needs.manifests : tree,
                   .pinned = needs.pinned,
                   .builds_from_sources = needs.sources == SourceUse::kBuilds};
  Assign(needs.precompile, plan.precompile);
  const InstallRequest request{tree, {install.words().begin(), install.words().end()}, run};
  for (const Ecosystem& ecosystem : Ecosystems()) {
    if (ecosystem.set_up != nullptr) ecosystem.set_up(request, plan.setup);
  }
  for (const auto& [name, value] : run.env()) {
    plan.setup.environment[name] = value;
    plan.setup.install_environment.erase(name);
  }
  return plan;
}

bool MustRepeatInstall(const Tree& tree, const Tree& patched, const v1::Argv& install) {
  const InstallNeeds before = NeedsOf(tree, install);
  const InstallNeeds after = NeedsOf(patched, install);
  if (std::max(before.sources, after.sources) == SourceUse::kBuilds) return tree != patched;
  return before.manifests != after.manifests;
}

}  // namespace fixrunner::orchestrator
