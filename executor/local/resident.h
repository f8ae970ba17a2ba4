#pragma once

#include <memory>

#include "executor/local/execution.h"

namespace fixrunner::executor {

// Starts it under the launcher, in a sandbox and a cgroup as far as the machine gives them, and
// does not wait.
absl::StatusOr<std::unique_ptr<Resident>> StartResidentAt(const LocalHost& host,
                                                          const ExecutionSite& site,
                                                          const ResidentCommand& resident);

}  // namespace fixrunner::executor
