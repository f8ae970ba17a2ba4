#include "orchestrator/ecosystems/detection.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "orchestrator/ecosystems/folder_view.h"
#include "orchestrator/ecosystems/source_text.h"

namespace fixrunner::orchestrator {
namespace {

void Assign(const Words& words, v1::Argv& argv) {
  argv.mutable_words()->Assign(words.begin(), words.end());
}

Words WordsIn(const v1::Argv& argv) { return {argv.words().begin(), argv.words().end()}; }

v1::Commands CommandsOf(const ProjectCommands& project) {
  v1::Commands commands;
  if (!project.install.empty()) Assign(project.install, *commands.mutable_install());
  if (!project.test.empty()) Assign(project.test, *commands.mutable_test());
  if (!project.build.empty()) Assign(project.build, *commands.mutable_build());
  return commands;
}

bool IsSymlink(const Tree::value_type& entry) {
  return entry.second.kind() == v1::FILE_KIND_SYMLINK;
}

InstallNeeds NeedsOf(const Tree& tree, const v1::Argv& install) {
  const Words words = WordsIn(install);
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

// `root` is the source as seen from the layout's root.
void FitMember(const Ecosystem& ecosystem, const Tree& root, const Layout& layout,
               ProjectCommands& commands) {
  if (layout.root == layout.project || ecosystem.fit_member == nullptr) return;
  const auto inner = [&](const std::string& folder) {
    return std::string(PathUnder(layout.root, folder).value_or(""));
  };
  ecosystem.fit_member({root, inner(layout.project), inner(layout.directory)}, commands);
}

// Whether it is an install that detection gives at the layout's root.
bool BelongsAtRoot(const Tree& root, const Layout& layout, const v1::Argv& install) {
  return layout.directory == layout.root || install.words().empty() ||
         std::ranges::any_of(Ecosystems(), [&](const Ecosystem& ecosystem) {
           const std::optional<ProjectCommands> project = ecosystem.detect(root);
           if (!project) return false;
           ProjectCommands member{.install = project->install};
           FitMember(ecosystem, root, layout, member);
           return project->install == WordsIn(install) || member.install == WordsIn(install);
         });
}

// By paths from the source's root. `root` is the source as seen from the layout's.
InstallNeeds NeedsIn(const Tree& source, const Tree& root, const Layout& layout,
                     const v1::Argv& install) {
  InstallNeeds needs = NeedsOf(root, install);
  if (!BelongsAtRoot(root, layout, install)) needs.sources = SourceUse::kBuilds;
  if (layout.root.empty()) return needs;
  // The folder must exist for a command to start in it.
  if (needs.manifests.empty()) needs.sources = std::max(needs.sources, SourceUse::kReads);
  needs.manifests = PlacedIn(layout.root, std::move(needs.manifests));
  // No ecosystem has looked at what lies outside, and a manifest may lead there.
  for (const auto& entry : source) {
    if (!PathUnder(layout.root, entry.first)) needs.manifests.insert(entry);
  }
  return needs;
}

bool HasTests(const Tree& project) {
  const ChosenProject chosen = ChooseProject(project, {});
  const auto is_test = [](const auto& entry) { return LooksLikeTestPath(entry.first); };
  return !chosen.commands.test.empty() &&
         (std::ranges::any_of(project, is_test) || CountTests(project, *chosen.ecosystem) > 0);
}

}  // namespace

v1::Commands DetectCommands(const Tree& tree, const v1::Argv& test) {
  return CommandsOf(ChooseProject(tree, {.test = WordsIn(test)}).commands);
}

DetectedProject DetectProject(const Tree& source, const std::string& directory,
                              const Clues& clues) {
  const Layout layout = LayoutOf(source, directory);
  auto [ecosystem, commands, passed_over] = ChooseProject(AsLoneProject(source, layout), clues);
  if (ecosystem == nullptr) return {};
  if (layout.root != layout.project) {
    const Tree root = SeenFrom(layout.root, source);
    if (const std::optional<ProjectCommands> workspace = ecosystem->detect(root)) {
      commands.install = workspace->install;
      FitMember(*ecosystem, root, layout, commands);
    }
  }
  if (!clues.test.empty() && ecosystem->install_serves != nullptr &&
      !ecosystem->install_serves(clues.test)) {
    commands.install.clear();
  }
  return {CommandsOf(commands), ManifestsIn(source, layout.project, *ecosystem),
          ManifestsIn(source, layout.root, *ecosystem), std::move(passed_over)};
}

Words ProjectsInPlaceOfRoot(const Tree& source) {
  const auto [ecosystem, root, passed_over] = ChooseProject(source, {});
  Words folders;
  if (root.test.empty() || (root.is_guess && ManifestsIn(source, "", *ecosystem).empty())) {
    folders = ProjectsBelow(source);
  }
  if (!root.test.empty() && !folders.empty()) {
    // The guess stands if it rests on tests that belong to no other project.
    Tree rest = source;
    for (const std::string& folder : folders) {
      std::erase_if(rest,
                    [&](const auto& entry) { return PathUnder(folder, entry.first).has_value(); });
    }
    if (HasTests(rest)) return {};
  }
  std::erase_if(folders, [&](const std::string& folder) {
    return !HasTests(AsLoneProject(source, LayoutOf(source, folder)));
  });
  return folders;
}

std::vector<v1::ToolchainNeed> DetectToolchains(const Tree& source, const v1::RunRequest& run) {
  const Tree root = RootWithPins(source, LayoutOf(source, run.directory()));
  std::vector<v1::ToolchainNeed> needs;
  for (const Ecosystem& ecosystem : Ecosystems()) {
    if (ecosystem.toolchains == nullptr) continue;
    std::ranges::move(ecosystem.toolchains(root, run.commands()), std::back_inserter(needs));
  }
  return needs;
}

std::string RecognisedKinds() {
  std::vector<Ecosystem> listed = Ecosystems();
  std::ranges::stable_sort(listed, {}, &Ecosystem::listing_order);
  Words kinds;
  for (const Ecosystem& one : listed) kinds.insert(kinds.end(), one.kinds.begin(), one.kinds.end());
  return absl::StrCat(absl::StrJoin(kinds.begin(), kinds.end() - 1, ", "), " and ", kinds.back());
}

InstallPlan PlanInstall(const Tree& tree, const v1::Argv& install, const v1::RunRequest& run) {
  const Layout layout = LayoutOf(tree, run.directory());
  const Tree root = SeenFrom(layout.root, tree);
  const InstallNeeds needs = NeedsIn(tree, root, layout, install);
  InstallPlan plan{
      .inputs = needs.sources == SourceUse::kNone ? needs.manifests : tree,
      .manifests = needs.manifests,
      .pinned = needs.pinned,
      .builds_from_sources = needs.sources == SourceUse::kBuilds,
      .directory = BelongsAtRoot(root, layout, install) ? layout.root : layout.directory,
      .setup_directory = layout.root};
  // A member's tests need only its own part of the workspace compiled.
  Assign(layout.root == layout.project ? needs.precompile
                                       : NeedsOf(AsLoneProject(tree, layout), install).precompile,
         plan.precompile);
  const InstallRequest request{root, WordsIn(install), run};
  for (const Ecosystem& ecosystem : Ecosystems()) {
    if (ecosystem.set_up != nullptr) ecosystem.set_up(request, plan.setup);
  }
  for (const auto& [name, value] : run.env()) {
    plan.setup.environment[name] = absl::StrReplaceAll(value, {{"$", "${$}"}});  // Stays text.
    plan.setup.install_environment.erase(name);
  }
  return plan;
}

bool MustRepeatInstall(const Tree& tree, const Tree& patched, const v1::Argv& install,
                       const std::string& directory) {
  const auto needs_of = [&](const Tree& source) {
    const Layout layout = LayoutOf(source, directory);
    return NeedsIn(source, SeenFrom(layout.root, source), layout, install);
  };
  const InstallNeeds before = needs_of(tree);
  const InstallNeeds after = needs_of(patched);
  if (std::max(before.sources, after.sources) == SourceUse::kBuilds) return tree != patched;
  return before.manifests != after.manifests;
}

}  // namespace fixrunner::orchestrator
