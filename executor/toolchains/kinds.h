#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "common/settings.h"
#include "executor/machine/toolchains.h"
#include "executor/toolchains/versions.h"

namespace fixrunner::executor {

// Where a version manager keeps installations.
struct InstallationPlace {
  // The variable that names its folder, if there is one, and that folder's default.
  std::string variable;
  std::string folder;
  // A glob for the installations in it.
  std::string pattern;
};

// An installation that commands are to use. The machine's default has empty paths.
struct Activation {
  // As commands see it, and as the executor does.
  std::filesystem::path prefix;
  std::filesystem::path real_prefix;
  const Toolchains& machine;
};

// A toolchain whose version can be chosen. An installation is a folder with its programs in `bin`.
struct ToolchainKind {
  std::string name;
  // The first of these that an installation has stands for it.
  std::vector<std::string> programs;
  // How many numbers the releases share that may stand in for each other.
  size_t series_parts = 2;
  VersionRange::ShortVersions short_versions = VersionRange::ShortVersions::kWholeSeries;

  // Makes the program print its version.
  std::string version_argument = "--version";
  // In place of that, for a program that is slow to start: text that has the version.
  std::string (*read_version)(const std::filesystem::path& prefix) = nullptr;
  // Names an installation that the machine's tools prefer to the one on PATH.
  std::string home_variable;
  std::vector<InstallationPlace> places;

  // In the channel, with others that belong to it.
  std::string package;
  std::vector<std::string> companions;
  // Leave out the other packages that it depends on, such as a C compiler or a JDK.
  bool alone = false;

  // Adds what it needs besides a place on PATH.
  void (*activate)(const Activation& activation, KeyValues& environment) = nullptr;
};

const std::vector<ToolchainKind>& ToolchainKinds();
// Any packages of the channel, in one installation. Its version is the list of them.
const ToolchainKind& PackagesKind();
// What pulls images. It is fetched like a toolchain, but no command gets it.
const ToolchainKind& RegistryClientKind();
// Null if there is none.
const ToolchainKind* KindNamed(absl::string_view name);

// Empty if the folder has none of the kind's programs.
std::filesystem::path ProgramIn(const std::filesystem::path& folder, const ToolchainKind& kind);

}  // namespace fixrunner::executor
