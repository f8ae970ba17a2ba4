#pragma once

#include "absl/status/status.h"
#include "cli/commands/options.h"
#include "fixrunner/v1/run.pb.h"

namespace fixrunner::cli {

// Prints the result of `fix` or `check`, annotates it under GitHub Actions, and writes --markdown.
// One of these that fails does not keep the others back.
absl::Status Report(const v1::Run& run, const FixOptions& options);

}  // namespace fixrunner::cli
