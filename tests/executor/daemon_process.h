#pragma once

#include <sys/types.h>

#include <filesystem>
#include <string>
#include <vector>

#include "common/files.h"
#include "common/settings.h"

namespace fixrunner::executor {

// Tests' helpers throw where they fail, which fails the test.
void Must(const absl::Status& status);
template <typename T>
T Must(absl::StatusOr<T> result) {
  Must(result.status());
  return *std::move(result);
}

// A private folder with a copy of the programs, which another user can run wherever the build is.
class Installation {
 public:
  // With `as_nobody`, the folder and the executors are that user's. It needs root.
  explicit Installation(bool as_nobody);
  ~Installation();

  const std::filesystem::path& folder() const { return folder_; }
  std::filesystem::path root() const { return folder_ / "root"; }
  bool as_nobody() const { return as_nobody_; }

  // Writes a file that belongs to the executors' user, and gives its path.
  std::filesystem::path Write(const std::string& name, const std::string& content,
                              int mode = 0644) const;

 private:
  std::filesystem::path folder_;
  bool as_nobody_;
};

// A real fixrunner-executor.
class DaemonProcess {
 public:
  // Returns once it listens or has exited. With `volume_mb`, it sees a volume of
  // that size at its WORKSPACE_ROOT.
  DaemonProcess(const Installation& installation, const KeyValues& settings, int volume_mb = 0);
  ~DaemonProcess();

  // Empty if it did not start.
  const std::string& address() const { return address_; }
  pid_t pid() const { return pid_; }
  std::string Log() const;
  int64_t PeakMemoryKb() const;

  // Gives the exit code, or -1 if the signal ended it. Signal 0 only waits.
  int Stop(int signal);

 private:
  std::filesystem::path log_;
  pid_t pid_ = -1;
  std::string address_;
};

// Without its end.
std::string ReadLine(int fd);

// Whether a DaemonProcess can be given a volume.
bool CanMountVolumes();

// The command lines, of all on this machine, that contain `text`.
std::vector<std::string> ProcessesWith(const std::string& text);
// Zombies too.
int CountChildren(pid_t parent);

}  // namespace fixrunner::executor
