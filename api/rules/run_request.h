#pragma once

#include <string>
#include <vector>

#include "fixrunner/v1/run.pb.h"

namespace fixrunner {

inline constexpr size_t kMaxInstructionBytes = 100'000;

struct FieldProblem {
  // The top-level field, by its name in the REST API, such as `maxAttempts`.
  std::string field;
  std::string message;
};

// The rules that a request can be held to by itself. The orchestrator enforces them, and the
// gateway uses them to file each problem under its field.
std::vector<FieldProblem> FindProblems(const v1::RunRequest& request);

}  // namespace fixrunner
