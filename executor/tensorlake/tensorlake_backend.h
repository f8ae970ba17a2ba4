#pragma once

#include <memory>

#include "absl/status/statusor.h"
#include "common/settings.h"
#include "executor/backend/backend.h"
#include "executor/storage/snapshot_store.h"

namespace fixrunner::executor::tensorlake {

// Runs commands in Tensorlake's microVMs, and begins to clear up what earlier executors left there.
// Its snapshots stay at the service for as long as their stubs do in the storage.
// INVALID_ARGUMENT: TENSORLAKE_REMOTE_ROOT cannot work.
absl::StatusOr<std::unique_ptr<Backend>> OpenBackend(const Settings& settings, Storage storage);

}  // namespace fixrunner::executor::tensorlake
