#pragma once

#include <string>

#include "orchestrator/ecosystems/node/manifest.h"

namespace fixrunner::orchestrator {

// The versions of npm, pnpm, Yarn or Bun with which a project can be installed.
struct PackageManager {
  bool IsBerry() const { return program == "yarn" && major > 1; }
  bool Fits(absl::string_view version) const;

  std::string program;
  // An extended regular expression for the versions that will do. Empty: it is always fetched.
  std::string fitting;
  // What to fetch from the npm registry if the machine's does not fit, best first.
  Words packages;
  // Of the version that the project names, or else of the one that would be fetched.
  int major = 0;
  // Only if the project names one exact version.
  std::optional<int> minor;
};

// The one that the project names, or else the one whose files it has.
PackageManager ManagerOf(const Tree& tree, const PackageJson& root);
// What the project asks of this one, which need not be its own.
PackageManager ManagerNamed(const std::string& program, const Tree& tree, const PackageJson& root);

// Empty if the tree has none for this program.
std::string LockfileOf(const Tree& tree, absl::string_view program);

}  // namespace fixrunner::orchestrator
