#pragma once

#include <memory>

#include "absl/status/statusor.h"
#include "common/settings.h"
#include "executor/backend/backend.h"
#include "executor/local/snapshot_store.h"

namespace fixrunner::executor {

// The local backend, and the storage that it owns and other backends may share.
struct LocalRunner {
  std::unique_ptr<Backend> backend;
  WorkspaceRoot& root;
  SnapshotStore& snapshots;
};

// Runs commands on this machine, in a sandbox or by plain spawn. Call it before any thread starts:
// it sets the process's umask, descriptor limit and view of /dev. The settings must outlive it.
// FAILED_PRECONDITION: WORKSPACE_ROOT cannot be used, or the launcher is missing.
absl::StatusOr<LocalRunner> OpenLocalBackend(const Settings& settings);

}  // namespace fixrunner::executor
