#pragma once

#include <sched.h>

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "common/settings.h"
#include "executor/backend/backend.h"
#include "executor/process/cgroup.h"
#include "executor/process/command_limits.h"
#include "executor/process/disk_watch.h"
#include "executor/process/sandbox.h"

namespace fixrunner::executor {

struct Command {
  std::vector<std::string> argv;
  // The whole of it.
  KeyValues environment;
  // As the command sees it.
  std::filesystem::path directory;
  int64_t timeout_ms = 0;
  Limits limits;
  // The processors that it is bound to. Empty: any.
  cpu_set_t cpus{};
  // Null for plain spawn.
  const Sandbox* sandbox = nullptr;
  // Null: the launcher watches memory and processes.
  const Cgroup* cgroup = nullptr;
  // Null: only the size of each file is capped.
  DiskWatch* disk = nullptr;
  // A descriptor to copy as its standard input. Without one, that is at its end from the start.
  int input = -1;
  // Work on the workspace that must be done first. It overlaps with the start of a sandbox.
  std::function<absl::Status()> prepare = [] { return absl::OkStatus(); };
};

// Runs it under the launcher, and returns once all its processes are gone. A sandbox may still be
// unmounting then: an overlay syncs its whole file system as it goes, and nobody should wait.
// CANCELLED: the observer gave up. INTERNAL: the sandbox or the launcher failed, in their words.
absl::StatusOr<v1::Exit> RunCommand(const Command& command, const CommandObserver& observer);

}  // namespace fixrunner::executor
