#pragma once

#include <string>
#include <vector>

#include "api/suites/suite.h"

namespace fixrunner {

struct PredictionsFiles {
  std::vector<std::string> names;
  // Reads the one with this index.
  std::function<absl::Status(size_t index, const RecordReader&)> for_each_record;
  // What messages put before the name of an option, such as `samples`.
  std::string dashes;
};

// Gives the suite's tasks the patches of SWE-bench predictions files, and completes the plan's
// samples and name. Each file is one sample. With one file and more samples than that, a task's one
// record serves for all, or it has a record for each.
// INVALID_ARGUMENT names the line at fault.
absl::Status AddPredictions(const PredictionsFiles& files, Suite& suite, v1::EvalPlan& plan);

}  // namespace fixrunner
