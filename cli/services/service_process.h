#pragma once

#include <sys/types.h>

#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "common/files.h"
#include "common/settings.h"

namespace fixrunner::cli {

// One running daemon. It has a session of its own, so that a terminal's Ctrl-C reaches only its
// supervisor, and it gets SIGINT if the thread that spawned it dies.
class ServiceProcess {
 public:
  // FAILED_PRECONDITION: the program is missing.
  static absl::StatusOr<ServiceProcess> Spawn(const std::filesystem::path& program,
                                              const KeyValues& environment);

  pid_t pid() const { return pid_; }

  // Readable when ReadOutput() has work. Negative once the daemon has closed its stdout.
  int output_fd() const { return output_.get(); }
  void ReadOutput();
  // The address that it listens on, once it has said so.
  std::optional<std::string> AnnouncedAddress() const;

  // If it has ended: its exit code, or 128 plus the signal. Do not use the object after that.
  std::optional<int> Reap() const;

 private:
  ServiceProcess(pid_t pid, UniqueFd output) : pid_(pid), output_(std::move(output)) {}

  pid_t pid_;
  UniqueFd output_;
  std::string first_line_;
};

}  // namespace fixrunner::cli
