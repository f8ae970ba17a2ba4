#pragma once

#include <sys/types.h>

#include "absl/status/statusor.h"
#include "common/files.h"
#include "common/settings.h"

namespace fixrunner::cli {

struct DetachedSupervisor {
  pid_t pid;
  // The starting command's end of the control socket.
  UniqueFd connection;
};

// Forks a supervisor of on-demand services, which logs to `services.log` in the data folder and
// holds none of this process's files. It does not exec, which saves loading the program again, so
// call this before gRPC is first used.
absl::StatusOr<DetachedSupervisor> StartOnDemand(const Settings& settings, UniqueFd listener);

}  // namespace fixrunner::cli
