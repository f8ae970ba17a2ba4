#pragma once

#include <map>
#include <string>

#include "absl/strings/str_cat.h"

namespace fixrunner::executor {

// The variables that keep what a command installs in its workspace, and put it on the PATH. Inline,
// since the static program inside Tensorlake's sandboxes links nothing of this folder.
inline std::map<std::string, std::string> HomeVariables(const std::string& home,
                                                        const std::string& repo,
                                                        const std::string& machine_path) {
  return {
      {"HOME", home},
      {"PATH", absl::StrCat(home, "/.venv/bin:", home, "/.local/bin:", repo,
                            "/node_modules/.bin:", machine_path, machine_path.empty() ? "" : ":",
                            home, "/go/bin:", home, "/.cargo/bin")},
      // Run by root, Yarn 1 would otherwise look under /usr/local.
      {"XDG_CACHE_HOME", home + "/.cache"},
      // Global installs stay in the workspace, and the machine's global npmrc is not read.
      {"npm_config_prefix", home + "/.local"}};
}

// For a command that starts in `directory` of the repository. As in a package manager's scripts,
// the programs of nearer folders come first.
inline void EnterDirectory(const std::string& repo, const std::string& directory,
                           std::map<std::string, std::string>& variables) {
  variables["PWD"] = directory.empty() ? repo : absl::StrCat(repo, "/", directory);
  std::string& path = variables["PATH"];
  const size_t place = path.find(repo + "/node_modules/.bin:");
  if (directory.empty() || place == std::string::npos) return;
  for (size_t end = 0; end != std::string::npos;) {
    end = directory.find('/', end + 1);
    path.insert(place, absl::StrCat(repo, "/", directory.substr(0, end), "/node_modules/.bin:"));
  }
}

}  // namespace fixrunner::executor
