#pragma once

#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "fixrunner/v1/run.pb.h"

namespace fixrunner {

// Of an issue too.
inline constexpr size_t kMaxInstructionBytes = 100'000;
inline constexpr int kMaxCandidates = 8;

inline constexpr char kProjectFileName[] = "fixrunner.toml";

// Without `.` parts, and doubled or final slashes. The root is empty.
std::string TidyPath(absl::string_view path);

// A sentence on how to give another command for `step`: install, test or build.
std::string HowToReplace(absl::string_view step);

// Equal for equal requests, whatever the order of their maps.
std::string DigestOf(const v1::RunRequest& request);

// The same for each step.
v1::Timeouts TimeoutsOf(int seconds);

struct FieldProblem {
  // The top-level field, by its name in the REST API, such as `maxAttempts`.
  std::string field;
  std::string message;
};

// The rules that a request can be held to by itself. The orchestrator enforces them, and the
// gateway uses them to file each problem under its field.
std::vector<FieldProblem> FindProblems(const v1::RunRequest& request);

}  // namespace fixrunner
