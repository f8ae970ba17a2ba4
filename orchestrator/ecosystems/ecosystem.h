#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "fixrunner/v1/run.pb.h"
#include "orchestrator/trees/tree.h"

namespace fixrunner::orchestrator {

using Words = std::vector<std::string>;

// No words: the project has no such step.
struct ProjectCommands {
  Words install;
  Words test;
  Words build;
  // No manifest declares the project, so it gives way to one of a later ecosystem.
  bool is_guess = false;
};

// What an install does with the files that are not manifests, from least to most.
enum class SourceUse {
  kNone,
  // It looks at them or links to them, but a later edit still takes effect.
  kReads,
  kBuilds,
};

struct InstallNeeds {
  // The files that decide what is installed. Where only their presence counts, they are empty.
  Tree manifests;
  SourceUse sources = SourceUse::kNone;
  bool pinned = false;
  Words precompile;
};

struct InstallRequest {
  const Tree& tree;
  // No words: the step is skipped.
  Words install;
  // For its test command, `as_of` and `revision`.
  const v1::RunRequest& run;
};

// What surrounds the install command. In a variable's value, `${HOME}` stands for the workspace's.
struct InstallSetup {
  // Put in HOME first.
  Change home_files;
  // These run in the install's workspace, with its network. One that fails fails the install.
  std::vector<Words> before;
  std::vector<Words> after;
  // Words put before the install command's own: a program that runs it.
  Words wrapper;
  // For the install, and for the commands after it.
  std::map<std::string, std::string> environment;
  // For the install alone.
  std::map<std::string, std::string> install_environment;
  // As in SnapshotRequest.
  std::string shared_folder;
  // The install keeps to the request's `as_of`.
  bool dated = false;
};

// Folders are given from the workspace's root.
struct WorkspaceMember {
  const Tree& workspace;
  std::string folder;
  // Where its tests run: `folder`, or one below it.
  std::string directory;
};

// One kind of project, such as Node.js or Cargo. Its folder defines a `const RegisterEcosystem`,
// and a Framework for each way in which its tests are run. The first three members are required.
struct Ecosystem {
  // What a message calls its projects.
  Words kinds;
  // An RE2 pattern for the programs that its test commands begin with.
  const char* test_programs;
  // No value: the tree's root holds no such project.
  std::optional<ProjectCommands> (*detect)(const Tree& tree);
  // `install` has one word or more. No value: it is no command whose behaviour is known.
  std::optional<InstallNeeds> (*install_needs)(const Tree& tree, const Words& install) = nullptr;
  // These two are asked about every tree and every command.
  void (*set_up)(const InstallRequest& request, InstallSetup& setup) = nullptr;
  // What the commands need, with the versions that the repository pins or else allows.
  std::vector<v1::ToolchainNeed> (*toolchains)(const Tree& tree,
                                               const v1::Commands& commands) = nullptr;

  // Lowest first. It decides between projects at one root that have as many tests.
  int detection_order = 100;
  // The same, for the list of all kinds in a message.
  int listing_order = 100;

  // Files at the root that may say how the tests are run.
  Words test_settings;

  // The rest leads from a failure's output to the sources.
  // Those of the source files that may import each other.
  Words extensions;
  Words import_keywords;
  // The stems of the files that stand for their folders.
  Words entry_modules;
  // Parts of the paths at which dependencies are installed.
  Words dependency_paths;

  // The names of the files that mark a project's folder.
  Words manifests;
  // An RE2 pattern for each test in a file that has one of the `extensions`.
  const char* test_definition = nullptr;
  // The files of a folder see each other's names with no import.
  bool folder_is_one_scope = false;

  // Whether the detected install is of use to a test command that was given. Null: it always is.
  bool (*install_serves)(const Words& test) = nullptr;
  // Completes a member's commands, which are the workspace's install and its own test and build.
  void (*fit_member)(const WorkspaceMember& member, ProjectCommands& commands) = nullptr;
};

struct RegisterEcosystem {
  explicit RegisterEcosystem(Ecosystem ecosystem);
};

// By detection_order, and then by kinds.
const std::vector<Ecosystem>& Ecosystems();
bool IsSourceOf(const Ecosystem& ecosystem, absl::string_view path);
// One member's words, from all ecosystems.
Words OfAllEcosystems(Words Ecosystem::* member);

}  // namespace fixrunner::orchestrator
