#pragma once

#include <map>
#include <memory>

#include "absl/status/statusor.h"
#include "common/settings.h"
#include "executor/backend/backend.h"
#include "executor/storage/snapshot_store.h"

namespace fixrunner::executor {

// The backend of each runner that the settings turn on, and the storage that they share. Safe to
// call from any thread.
class Runners {
 public:
  // Call it before any thread starts. The settings must outlive the result.
  static absl::StatusOr<std::unique_ptr<Runners>> Open(const Settings& settings);

  // Of the default runner if it is unspecified. FAILED_PRECONDITION: that runner is off, or is not
  // the one that made `snapshot`.
  absl::StatusOr<Backend*> BackendOf(v1::Runner runner, const SnapshotHold& snapshot = {}) const;
  // All but the settings.
  v1::DescribeResponse Describe(const v1::DescribeRequest& request) const;
  absl::StatusOr<v1::PruneResponse> Prune(absl::Time cutoff);

 private:
  Runners(const Settings& settings, std::unique_ptr<WorkspaceRoot> root);

  const v1::Runner default_;
  const std::unique_ptr<WorkspaceRoot> root_;
  SnapshotStore snapshots_;
  std::map<v1::Runner, std::unique_ptr<Backend>> backends_;
};

}  // namespace fixrunner::executor
