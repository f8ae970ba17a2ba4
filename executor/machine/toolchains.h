#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "common/settings.h"
#include "executor/machine/account.h"
#include "executor/machine/view.h"

namespace fixrunner::executor {

// The compilers, interpreters and package managers on the operator's PATH.
class Toolchains {
 public:
  explicit Toolchains(const Account& account);

  // The operator's PATH, with shims resolved, less relative entries and virtual environments.
  const std::vector<std::filesystem::path>& search_path() const { return search_path_; }
  // What they need to find their own files under another HOME.
  const KeyValues& environment() const { return environment_; }
  // Where a known program is first found. Empty if it is not.
  std::filesystem::path PathOf(const std::string& program) const;
  // The folder above the one that holds a program's real file. Empty if it is not found.
  std::filesystem::path PrefixOf(const std::string& program) const;

  // Adds the system's folders and each toolchain's own.
  void ShowIn(View& view) const;
  // Adds a program, and the installation that it is part of.
  void ShowProgram(const std::filesystem::path& program, View& view) const;
  // Files and folders that are rewritten when a toolchain is.
  std::vector<std::filesystem::path> WatchedPaths() const;

 private:
  std::filesystem::path home_;
  std::vector<std::filesystem::path> search_path_;
  std::map<std::string, std::filesystem::path> programs_;
  KeyValues environment_;
};

}  // namespace fixrunner::executor
