#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "fixrunner/v1/evaluation.pb.h"

namespace fixrunner::cli {

// What a task.toml says.
struct TaskFile {
  // Only its `harbor` and its `env` are set.
  v1::EvalTask task;
  std::string docker_image;
  double build_timeout_seconds = 0;
  // What it asks for that fixrunner cannot give, each with its key.
  std::vector<std::string> unsupported;
};

// `variables` fill in `${NAME}` and `${NAME:-default}`. Those with another name stay as they are.
// Unknown keys are ignored, as Harbor ignores them. INVALID_ARGUMENT names the line at fault.
absl::StatusOr<TaskFile> ParseTaskFile(
    absl::string_view text, const google::protobuf::Map<std::string, std::string>& variables);

}  // namespace fixrunner::cli
