#pragma once

#include "absl/status/status.h"
#include "common/settings.h"
#include "executor/backend/backend.h"

namespace fixrunner::executor {

// Serves on EXECUTOR_LISTEN until SIGINT, or until it has drained after SIGTERM, and then ends
// every lease.
absl::Status ServeExecutor(const Settings& settings, Backend& backend);

}  // namespace fixrunner::executor
