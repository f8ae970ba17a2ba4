#pragma once

#include <map>
#include <string>

#include "absl/strings/string_view.h"

namespace fixrunner::orchestrator {

struct Submodule {
  std::string url;
  // `update = none`: a recursive clone passes over it.
  bool skipped = false;
};

// By path, from what `git config -z --list` prints of a .gitmodules file.
std::map<std::string, Submodule> ParseSubmodules(absl::string_view settings);

// Resolves a URL that begins with `./` or `../` against that of the repository which names it.
std::string ResolveSubmoduleUrl(absl::string_view parent, absl::string_view url);

// The https form of an ssh or git URL, under which hosts serve public repositories with no login.
// Any other URL stays as it is.
std::string AsHttps(const std::string& url);

// Whether git would read it from this machine's disk.
bool IsLocalGitUrl(absl::string_view url);

}  // namespace fixrunner::orchestrator
