#pragma once

#include <string>

#include "fixrunner/v1/run.pb.h"
#include "orchestrator/ecosystems/choice.h"
#include "orchestrator/ecosystems/layout.h"

namespace fixrunner::orchestrator {

// The commands of the project at the tree's root. A step that it does not have is unset. Where the
// tree holds several kinds of project, the kind that `test` belongs to wins, if the user gave one.
v1::Commands DetectCommands(const Tree& tree, const v1::Argv& test = {});

struct DetectedProject {
  v1::Commands commands;
  // The paths of the manifests that the test and the build come from, and the install.
  Words manifests;
  Words root_manifests;
  // As in ChosenProject.
  std::vector<Words> passed_over;
};

// The same, for commands that run in `directory` of the source.
DetectedProject DetectProject(const Tree& source, const std::string& directory, const Clues& clues);

// The folders of the projects with tests, if the source's root is no such project itself.
Words ProjectsInPlaceOfRoot(const Tree& source);

// What the run's commands need, by the repository's own pins and ranges.
std::vector<v1::ToolchainNeed> DetectToolchains(const Tree& source, const v1::RunRequest& run);

// The kinds of project that DetectCommands knows, as "A, B and C".
std::string RecognisedKinds();

struct InstallPlan {
  // What the install must see, and so what its snapshot's key covers: only manifests, lockfiles and
  // settings where that is safe, and else the whole tree. It may hold empty stand-ins for source
  // files, so ChangeBetween(inputs, tree) is what a fork of the snapshot lacks.
  Tree inputs;
  // The files that decide what is installed, as in InstallNeeds.
  Tree manifests;
  // A lockfile fixes what is installed. Otherwise the snapshot must expire.
  bool pinned = false;
  InstallSetup setup;
  // Warms the compiler's cache, offline and on the whole source. It may fail. No words: none.
  v1::Argv precompile;
  // The install makes something out of the sources, which a patch would leave stale.
  bool builds_from_sources = false;
  // Where the install command runs, and where those of `setup` do.
  std::string directory;
  std::string setup_directory;
};

// `install` is any command, detected or not. One that is not known gets the cautious plan. It
// runs in the run's directory, but the detected one runs at the root of its project or workspace.
InstallPlan PlanInstall(const Tree& tree, const v1::Argv& install, const v1::RunRequest& run = {});

// Whether an install that was made for `tree` is unfit for testing `patched`.
bool MustRepeatInstall(const Tree& tree, const Tree& patched, const v1::Argv& install,
                       const std::string& directory = "");

}  // namespace fixrunner::orchestrator
