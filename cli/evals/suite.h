#pragma once

#include "api/suites/suite.h"
#include "cli/commands/planning.h"
#include "cli/harbor/images.h"

namespace fixrunner::cli {

// Reads tasks and SWE-bench rows, and the patches that they name. The plan's commands are for the
// steps that a task leaves out. INVALID_ARGUMENT names the line at fault.
// `images` gets those of Harbor's tasks that are still to be provided.
absl::StatusOr<Suite> ReadSuite(const EvalOptions& options, const v1::EvalPlan& plan,
                                std::vector<ImageOrder>& images);

// As AddPredictions does.
absl::Status ReadPredictions(const std::vector<std::string>& files, Suite& suite,
                             v1::EvalPlan& plan);

}  // namespace fixrunner::cli
