#pragma once

#include <memory>

#include "absl/status/statusor.h"
#include "common/settings.h"
#include "executor/backend/backend.h"

namespace fixrunner {

// Runs commands on this machine, in a sandbox or by plain spawn. Call it before any thread starts:
// it sets the process's umask, descriptor limit and view of /dev. The settings must outlive it.
// FAILED_PRECONDITION: WORKSPACE_ROOT cannot be used, or the launcher is missing.
absl::StatusOr<std::unique_ptr<Backend>> OpenLocalBackend(const Settings& settings);

}  // namespace fixrunner
