#pragma once

#include <string>
#include <vector>

#include "cli/evals/suite.h"

namespace fixrunner::cli {

// Gives the suite's tasks the patches of SWE-bench predictions files, and completes the plan's
// engine, samples and name. Each file is one sample. With one file and more samples than that, a
// task's one record serves for all, or it has a record for each.
// INVALID_ARGUMENT names the line at fault.
absl::Status AddPredictions(const std::vector<std::string>& files, Suite& suite,
                            v1::EvalPlan& plan);

}  // namespace fixrunner::cli
