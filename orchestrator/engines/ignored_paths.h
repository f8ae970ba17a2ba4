#pragma once

#include <set>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "orchestrator/trees/tree.h"

namespace fixrunner::orchestrator {

// Those of `paths` that git would ignore, by the tree's .gitignore files and by our own list of
// what tools leave behind.
absl::StatusOr<std::set<std::string>> IgnoredAmong(const std::vector<std::string>& paths,
                                                   const Tree& tree);

}  // namespace fixrunner::orchestrator
