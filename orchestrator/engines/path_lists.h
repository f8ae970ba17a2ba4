#pragma once

#include <string>
#include <vector>

#include "absl/strings/string_view.h"

// Many paths in few bytes. Each result has about `budget` at most.

namespace fixrunner::orchestrator {

using PathList = std::vector<absl::string_view>;

// One item a line, as many as fit.
std::string Listed(const std::vector<std::string>& items, size_t budget);

// One a line. Paths that do not all fit are folded into their folders, the deepest first.
std::string ListedPaths(const std::vector<std::string>& paths, size_t budget);

// Globs that match all of `paths` and none of `others`, the widest first.
std::string ListedGlobs(const PathList& paths, const PathList& others, size_t budget);

// A line for the root and, while there is room, for each folder above one of `wanted`, in their
// order. Other folders are only counted.
std::string MapOfFolders(const PathList& paths, const PathList& wanted, size_t budget);

}  // namespace fixrunner::orchestrator
