#pragma once

#include <memory>
#include <string>

#include "executor/tensorlake/janitor.h"

// Gets things from the service in such a way that none can be lost sight of. A request that makes
// something is never simply repeated: each try is a debt of its own, and the janitor hunts down
// what a failed one may have made.

namespace fixrunner::executor::tensorlake {

struct Provisioned {
  RemoteState state;
  std::unique_ptr<Janitor::Claim> claim;
};

// A running sandbox with no network. It gets no name if `name_stem` is empty, and starts from the
// image if `snapshot_id` is.
absl::StatusOr<Provisioned> ProvisionSandbox(const Lifecycle& lifecycle, Janitor& janitor,
                                             const std::string& name_stem,
                                             const std::string& snapshot_id);

// A snapshot that no longer needs its sandbox.
absl::StatusOr<Provisioned> ProvisionSnapshot(const Lifecycle& lifecycle, Janitor& janitor,
                                              const std::string& sandbox_id);

}  // namespace fixrunner::executor::tensorlake
