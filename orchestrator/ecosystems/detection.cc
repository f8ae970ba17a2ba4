#include "orchestrator/ecosystems/detection.h"

#include <algorithm>
#include <utility>

#include "orchestrator/ecosystems/ecosystem.h"
#include "orchestrator/ecosystems/python/pip.h"

namespace fixrunner::orchestrator {
namespace {

struct Ecosystem {
  // Matches the programs that its test commands begin with.
  const char* programs;
  std::optional<ProjectCommands> (*detect)(const Tree& tree);
  std::optional<InstallNeeds> (*needs)(const Tree& tree, const Words& install);
};

// Where a tree holds several kinds of project, the first that has tests wins.
constexpr Ecosystem kEcosystems[] = {
    {"^(npm|npx|node|pnpm|yarn)$", DetectNode, NeedsOfNode},
    {"^go$", DetectGo, NeedsOfGo},
    {"^(python[0-9.]*|pytest)$", DetectPython, NeedsOfPython},
    {"^cargo$", DetectCargo, NeedsOfCargo},
};

void Assign(const Words& words, v1::Argv& argv) {
  argv.mutable_words()->Assign(words.begin(), words.end());
}

ProjectCommands BestProject(const Tree& tree, absl::string_view test_program) {
  std::optional<ProjectCommands> best;
  for (const Ecosystem& ecosystem : kEcosystems) {
    std::optional<ProjectCommands> found = ecosystem.detect(tree);
    if (!found) continue;
    if (Mentions(test_program, ecosystem.programs)) return *std::move(found);
    if (!best || (best->test.empty() && !found->test.empty())) best = std::move(found);
  }
  return best.value_or(ProjectCommands{});
}

bool IsSymlink(const Tree::value_type& entry) {
  return entry.second.kind() == v1::FILE_KIND_SYMLINK;
}

InstallNeeds NeedsOf(const Tree& tree, const v1::Argv& install) {
  const Words words(install.words().begin(), install.words().end());
  if (words.empty()) return {.pinned = true};
  for (const Ecosystem& ecosystem : kEcosystems) {
    std::optional<InstallNeeds> needs = ecosystem.needs(tree, words);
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

InstallPlan PlanInstall(const Tree& tree, const v1::Argv& install) {
  const InstallNeeds needs = NeedsOf(tree, install);
  InstallPlan plan{.inputs = needs.sources == SourceUse::kNone ? needs.manifests : tree,
                   .pinned = needs.pinned,
                   .environment = VersionInPlaceOfGit(tree),
                   .builds_from_sources = needs.sources == SourceUse::kBuilds};
  Assign(needs.precompile, plan.precompile);
  return plan;
}

bool MustRepeatInstall(const Tree& tree, const Tree& patched, const v1::Argv& install) {
  const InstallNeeds before = NeedsOf(tree, install);
  const InstallNeeds after = NeedsOf(patched, install);
  if (std::max(before.sources, after.sources) == SourceUse::kBuilds) return tree != patched;
  return before.manifests != after.manifests;
}

}  // namespace fixrunner::orchestrator
