#pragma once

#include <filesystem>

#include "absl/status/statusor.h"
#include "cli/commands/options.h"
#include "fixrunner/v1/run.pb.h"

namespace fixrunner {

struct FixPlan {
  // Where there is something to upload, its source is still to be filled in.
  v1::RunRequest request;
  // What to upload, as an absolute path. At most one is set.
  std::filesystem::path folder;
  std::filesystem::path zip;
};

// Checks all that can be checked without the services, and reads the patch. Writes nothing.
// INVALID_ARGUMENT names the flag or the file at fault.
absl::StatusOr<FixPlan> PlanFix(const FixOptions& options);

}  // namespace fixrunner
