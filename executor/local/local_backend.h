#pragma once

#include <memory>

#include "absl/status/statusor.h"
#include "common/settings.h"
#include "executor/backend/backend.h"
#include "executor/storage/snapshot_store.h"

namespace fixrunner::executor {

// Runs commands on this machine, in a sandbox or by plain spawn. Call it from the main thread,
// before starting any that runs commands: it changes their view of /dev.
// FAILED_PRECONDITION: the launcher is missing.
absl::StatusOr<std::unique_ptr<Backend>> OpenLocalBackend(const Settings& settings,
                                                          Storage storage);

}  // namespace fixrunner::executor
