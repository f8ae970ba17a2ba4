#pragma once

#include <sys/types.h>

#include <filesystem>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "common/files.h"
#include "executor/process/command.h"

namespace fixrunner::executor {

// In libexec/, beside the executor's bin/.
std::filesystem::path LauncherPath();

// The start of what waits in a pipe that never blocks, as text for a message.
std::string PendingText(int pipe);

// A running launcher, inside bubblewrap or not, and our ends of its descriptors, which never block.
class LauncherProcess {
 public:
  static absl::StatusOr<std::unique_ptr<LauncherProcess>> Start(const Command& command);
  // Ends the command if it still runs, and does not wait.
  ~LauncherProcess();

  int control() const { return control_.get(); }
  int output(v1::Stream stream) const {
    return (stream == v1::STREAM_STDOUT ? stdout_ : stderr_).get();
  }
  // What bubblewrap and the launcher have said for themselves.
  std::string Diagnostics() const { return PendingText(diagnostics_.get()); }

  // The launcher then ends the command and reports.
  void AskToStop() const;
  // For one that does not answer.
  void Kill() const;

 private:
  LauncherProcess() = default;

  pid_t pid_ = -1;
  UniqueFd control_;
  UniqueFd stdout_;
  UniqueFd stderr_;
  UniqueFd diagnostics_;
};

}  // namespace fixrunner::executor
