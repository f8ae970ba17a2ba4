#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "orchestrator/trees/source_limits.h"
#include "orchestrator/trees/tree.h"

namespace fixrunner::orchestrator {

// The files that ListSourceFiles names, and in `left_out` what it left out. `scratch` is as for
// TreeBuilder. NOT_FOUND: it is no folder. OUT_OF_RANGE: a limit is passed. FAILED_PRECONDITION:
// git is missing, or a file cannot be read.
absl::StatusOr<Tree> ReadFolder(const std::filesystem::path& folder, const SourceLimits& limits,
                                const std::filesystem::path& scratch,
                                std::vector<std::string>* left_out = nullptr);

}  // namespace fixrunner::orchestrator
