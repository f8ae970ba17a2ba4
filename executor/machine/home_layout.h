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
  return {{"HOME", home},
          {"PATH",
           absl::StrCat(home, "/.local/bin:", repo, "/node_modules/.bin:", machine_path,
                        machine_path.empty() ? "" : ":", home, "/go/bin:", home, "/.cargo/bin")},
          // Run by root, Yarn 1 would otherwise look under /usr/local.
          {"XDG_CACHE_HOME", home + "/.cache"},
          // Global installs stay in the workspace, and the machine's global npmrc is not read.
          {"npm_config_prefix", home + "/.local"}};
}

}  // namespace fixrunner::executor
