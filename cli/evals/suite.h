#pragma once

#include <filesystem>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "cli/commands/planning.h"
#include "fixrunner/v1/evaluation.pb.h"

namespace fixrunner::cli {

struct SuiteTask {
  v1::EvalTask task;
  LocalSource local;
  // As in `suite.jsonl:3`.
  std::string place;
};

struct Suite {
  std::vector<SuiteTask> tasks;
  // Indexes of `tasks`.
  std::map<std::string, size_t> by_id;
  // The ids of the tasks that --only passed over.
  std::set<std::string> left_out;
  // The files that hold fixes or hidden tests. No source may take them along.
  std::set<std::filesystem::path> answers;
  std::vector<std::string> warnings;
};

// Reads tasks and SWE-bench rows, and the patches that they name. The plan's commands are for the
// steps that a task leaves out. INVALID_ARGUMENT names the line at fault.
absl::StatusOr<Suite> ReadSuite(const EvalOptions& options, const v1::EvalPlan& plan);

}  // namespace fixrunner::cli
