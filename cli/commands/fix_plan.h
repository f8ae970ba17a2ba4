#pragma once

#include "absl/status/statusor.h"
#include "cli/commands/planning.h"

namespace fixrunner::cli {

struct FixPlan : LocalSource {
  // Where there is something to upload, its source is still to be filled in.
  v1::RunRequest request;
};

// Checks all that can be checked without the services, and reads the patch. Writes nothing.
// INVALID_ARGUMENT names the flag or the file at fault.
absl::StatusOr<FixPlan> PlanFix(const FixOptions& options);
absl::StatusOr<FixPlan> PlanCheck(const CheckOptions& options);

}  // namespace fixrunner::cli
