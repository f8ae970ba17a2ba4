#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "orchestrator/trees/source_limits.h"
#include "orchestrator/trees/tree.h"

namespace fixrunner::orchestrator {

// The files of a zip, less any folder that wraps them all. `scratch` is as for TreeBuilder.
// INVALID_ARGUMENT: it is corrupt or encrypted, or an entry's name leads out of it.
// OUT_OF_RANGE: a limit is passed.
// `left_out` gets what DescribeLeftOut should name, and `wrapper` those folders, as in `a/b/`.
absl::StatusOr<Tree> ReadZip(const std::filesystem::path& archive, const SourceLimits& limits,
                             const std::filesystem::path& scratch,
                             std::vector<std::string>* left_out = nullptr,
                             std::string* wrapper = nullptr);

}  // namespace fixrunner::orchestrator
