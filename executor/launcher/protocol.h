#pragma once

#include <sched.h>

#include <cstdint>

// How the executor talks to its launcher, which is the parent of one command and, in a sandbox,
// process 1. The two come from one build, so plain structs pass between them.

namespace fixrunner::executor::launcher {

inline constexpr char kProgramName[] = "fixrunner-launcher";

// The launcher's descriptors. Its own stdout and stderr carry only diagnostics.
enum Descriptor : int {
  // A packet socket that takes Reports. Its end, also by the executor's death, ends the command.
  kControlFd = 3,
  // A file: the JobSpec, the seccomp filter, then NUL-ended strings: the working directory, the
  // proxy's folder (empty for none), the arguments and the variables.
  kJobFd,
  kStdoutFd,
  kStderrFd,
  // What JobSpec::cgroups says.
  kFirstCgroupFd,
};

enum class Cgroups : int32_t {
  // The launcher watches memory and processes itself.
  kNone,
  // The `tasks` files of a memory and a pids cgroup.
  kVersion1,
  // The folder of one cgroup.
  kVersion2,
};

struct JobSpec {
  int64_t timeout_ms = 0;
  int64_t memory_bytes = 0;
  int64_t processes = 0;
  int64_t file_bytes = 0;
  uint64_t filter_bytes = 0;
  uint64_t arguments = 0;
  // Empty: any.
  cpu_set_t cpus{};
  Cgroups cgroups = Cgroups::kNone;
  bool sandboxed = false;
};

enum class Event : int32_t {
  // Comes first. Any other is the last, and is sent once all the command's processes are gone.
  kLaunching,
  // By itself, or because the executor asked.
  kEnded,
  kNotStarted,
  kTimedOut,
  kTooMuchMemory,
  kTooManyProcesses,
  // No fault of the command's. The cause is on stderr.
  kFailed,
};

struct Report {
  Event event = Event::kLaunching;
  // The program's wait status, or errno for kNotStarted.
  int32_t status = 0;
  int64_t duration_ms = 0;
  // The program ended before others that it had started.
  bool left_processes = false;
};

}  // namespace fixrunner::executor::launcher
