#pragma once

#include <memory>

#include "absl/status/statusor.h"
#include "common/settings.h"
#include "executor/backend/backend.h"
#include "executor/local/snapshot_store.h"

namespace fixrunner::executor {

// Runs commands in Tensorlake's microVMs, and begins to clear up what earlier executors left there.
// Its snapshots stay at the service for as long as their stubs do in `snapshots`, so the owner of
// that prunes them. The arguments must outlive it.
// INVALID_ARGUMENT: TENSORLAKE_REMOTE_ROOT cannot work.
absl::StatusOr<std::unique_ptr<Backend>> OpenTensorlakeBackend(const Settings& settings,
                                                               WorkspaceRoot& root,
                                                               SnapshotStore& snapshots);

// What the doctor says where there is no key.
v1::Finding TensorlakeIsOff();

}  // namespace fixrunner::executor
