#pragma once

#include <memory>
#include <string>

#include "executor/tensorlake/resource_tracker.h"

// Gets things from the service in such a way that none can be lost sight of. A request that makes
// something is never simply repeated: each try has a record of its own, and the tracker finds
// and removes what a failed or cancelled one may have made.

namespace fixrunner::executor::tensorlake {

struct Provisioned {
  RemoteState state;
  std::unique_ptr<ResourceTracker::Handle> handle;
};

// A running sandbox with no network. It gets no name if `name_stem` is empty, and starts from the
// image if `snapshot_id` is.
absl::StatusOr<Provisioned> ProvisionSandbox(const Lifecycle& lifecycle, ResourceTracker& tracker,
                                             const std::string& name_stem,
                                             const std::string& snapshot_id,
                                             const std::stop_token& stop);

// A snapshot that no longer needs its sandbox.
absl::StatusOr<Provisioned> ProvisionSnapshot(const Lifecycle& lifecycle, ResourceTracker& tracker,
                                              const std::string& sandbox_id,
                                              const std::stop_token& stop);

}  // namespace fixrunner::executor::tensorlake
