#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "fixrunner/v1/run.pb.h"
#include "orchestrator/trees/tree.h"

// What each ecosystem provides to the table in detection.cc, and what they share.

namespace fixrunner::orchestrator {

using Words = std::vector<std::string>;

// No words: the project has no such step.
struct ProjectCommands {
  Words install;
  Words test;
  Words build;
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

// No value: the tree's root holds no such project.
std::optional<ProjectCommands> DetectNode(const Tree& tree);
std::optional<ProjectCommands> DetectGo(const Tree& tree);
std::optional<ProjectCommands> DetectCargo(const Tree& tree);
std::optional<ProjectCommands> DetectPython(const Tree& tree);

// `install` has one word or more. No value: it is no command whose behaviour is known.
std::optional<InstallNeeds> NeedsOfNode(const Tree& tree, const Words& install);
std::optional<InstallNeeds> NeedsOfGo(const Tree& tree, const Words& install);
std::optional<InstallNeeds> NeedsOfCargo(const Tree& tree, const Words& install);
std::optional<InstallNeeds> NeedsOfPython(const Tree& tree, const Words& install);

// Without a byte order mark. Empty if there is no such file.
absl::string_view TextOf(const Tree& tree, absl::string_view path);
absl::string_view BaseName(absl::string_view path);
// Whether the RE2 pattern is found in the bytes.
bool Mentions(absl::string_view text, const char* pattern);
// The files whose whole path matches the RE2 pattern.
Tree FilesMatching(const Tree& tree, const char* pattern);
// The same paths, with nothing in them.
Tree StandInsFor(Tree files);

}  // namespace fixrunner::orchestrator
