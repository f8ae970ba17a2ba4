#pragma once

#include <sys/types.h>

#include <filesystem>

#include "common/files.h"
#include "common/settings.h"

namespace fixrunner::executor {

// The stand-in for Tensorlake of tests/fakes, as a process.
class StandIn {
 public:
  // With `volume_mb`, its sandboxes' disks share a volume of that size.
  StandIn(std::filesystem::path folder, int volume_mb);
  ~StandIn();

  // What makes an executor use it.
  const KeyValues& settings() const { return settings_; }
  // Has a folder for each sandbox that is not terminated.
  std::filesystem::path disks() const { return folder_ / "disks"; }

 private:
  const std::filesystem::path folder_;
  KeyValues settings_;
  UniqueFd socket_;
  pid_t pid_ = -1;
};

}  // namespace fixrunner::executor
