#pragma once

#include <cstdint>

#include "common/settings.h"

namespace fixrunner::executor {

inline constexpr int64_t kMebibyte = int64_t{1} << 20;

// What one command and its children may use.
struct Limits {
  int64_t memory_mb = 0;
  int64_t processes = 0;
  int64_t disk_mb = 0;
  int64_t output_mb = 0;
  // What decides `memory_mb`, for messages.
  const char* memory_origin = "LIMIT_MEMORY_MB";
};

inline Limits LimitsOf(const Settings& settings) {
  return {.memory_mb = settings.Number(Setting::kLimitMemoryMb),
          .processes = settings.Number(Setting::kLimitProcesses),
          .disk_mb = settings.Number(Setting::kLimitDiskMb),
          .output_mb = settings.Number(Setting::kLimitOutputMb)};
}

}  // namespace fixrunner::executor
