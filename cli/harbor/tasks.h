#pragma once

#include <filesystem>
#include <vector>

#include "api/suites/suite.h"
#include "cli/commands/options.h"
#include "cli/harbor/images.h"

namespace fixrunner::cli {

// The Harbor tasks at a path, by name: itself, or those directly in it or in its `tasks`.
std::vector<std::filesystem::path> FindHarborTasks(const std::filesystem::path& path);

// Gives the reader those that it wants, and returns the images that are still to be provided.
// INVALID_ARGUMENT lists every task that is malformed or needs what fixrunner cannot give. With
// --skip-unsupported each is left out with a warning.
absl::StatusOr<std::vector<ImageOrder>> ReadHarborTasks(
    const std::vector<std::filesystem::path>& folders, const EvalOptions& options,
    const v1::EvalPlan& plan, SuiteReader& reader);

}  // namespace fixrunner::cli
