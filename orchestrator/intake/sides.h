#pragma once

#include <filesystem>

#include "absl/status/statusor.h"
#include "fixrunner/v1/run.pb.h"
#include "orchestrator/trees/source_limits.h"
#include "orchestrator/trees/tree.h"

// Makes one side of a check from the other.

namespace fixrunner::orchestrator {

// The files are a client's, so it fails as TreeBuilder does, and `scratch` is as for that.
absl::StatusOr<Tree> BaseOf(const Tree& head, const v1::CheckOptions::GivenBase& given,
                            const SourceLimits& limits, const std::filesystem::path& scratch);

// No value: the request's patch or edits do not apply, which the run will say.
std::optional<Tree> HeadOf(const Tree& base, const v1::RunRequest& request);

// Commands need their folder, so a base that lacks it gets an empty file there.
// INVALID_ARGUMENT: a file of the base is in the way.
absl::Status MakeDirectory(Tree& base, const std::string& directory);

// OUT_OF_RANGE: it is more than a task may hold.
absl::Status CheckSize(const Change& change);

}  // namespace fixrunner::orchestrator
