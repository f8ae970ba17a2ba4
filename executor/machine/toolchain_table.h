#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "common/settings.h"
#include "executor/machine/account.h"
#include "executor/machine/machine.h"
#include "executor/machine/registries.h"
#include "executor/machine/toolchains.h"
#include "executor/machine/view.h"

namespace fixrunner::executor {

// How the doctor asks a program for its version.
struct VersionQuery {
  std::string topic;
  std::vector<std::string> argv;
  std::string needed_by;
};

// All that the executor knows of one toolchain. Every member is optional.
struct ToolchainRow {
  // Only these are followed out of the system's folders. The rest of a personal PATH is scripts,
  // which may hold secrets.
  std::vector<std::string> programs;
  // Paths under a prefix that tell an installation from any folder that has a `bin`. A final `*`
  // stands for the rest of a name.
  std::vector<std::string> prefix_signs;
  // Settings under a prefix, which may hold credentials and are hidden.
  std::vector<std::string> prefix_settings;

  // For every command: quiet, plain and quick, and with no question asked.
  KeyValues environment;
  // For one with no network, so that it does not try again for a minute or more.
  KeyValues offline_environment;
  // The operator's variables that every command gets.
  std::vector<std::string> passed_variables;
  // The operator's variables that name a registry or a CA file, for commands that have a network.
  std::vector<std::string> location_variables;

  std::vector<VersionQuery> version_queries;

  // The variables that it needs to find its own files under another HOME.
  KeyValues (*locate)(const Account& account, const Toolchains& toolchains) = nullptr;
  // Adds what it needs besides its programs' installations.
  void (*show)(const Toolchains& toolchains, View& view) = nullptr;
  // What is rewritten when it changes, besides its programs.
  std::vector<std::filesystem::path> (*watched_paths)(const Toolchains& toolchains) = nullptr;
  // Adds the operator's registry settings and download caches.
  void (*read_settings)(const Account& account, const Toolchains& toolchains,
                        Registries& registries) = nullptr;
  // Has the last word on one command's variables.
  void (*adjust_environment)(const CommandSite& site, KeyValues& environment) = nullptr;
};

// The order is that of the doctor's findings, and counts in Machine::Fingerprint.
const std::vector<ToolchainRow>& ToolchainTable();

// What commands get on any machine, and what they also get where they have no network.
KeyValues CleanEnvironment();
KeyValues OfflineEnvironment();

// The rows that have files of their own.
ToolchainRow NodeToolchain();
ToolchainRow PythonToolchain();
ToolchainRow GoToolchain();
ToolchainRow RustToolchain();
ToolchainRow JavaToolchain();

}  // namespace fixrunner::executor
