#pragma once

#include "absl/status/status.h"
#include "common/settings.h"
#include "executor/backend/backend.h"

namespace fixrunner {

// Serves executor.proto and interpreter.proto on EXECUTOR_LISTEN until SIGINT or SIGTERM, then ends
// every lease.
absl::Status ServeExecutor(const Settings& settings, Backend& backend);

}  // namespace fixrunner
