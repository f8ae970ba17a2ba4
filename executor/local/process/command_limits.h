#pragma once

#include <cstdint>

namespace fixrunner::executor {

inline constexpr int64_t kMebibyte = int64_t{1} << 20;

// What one command and its children may use.
struct Limits {
  int64_t memory_mb = 0;
  int64_t processes = 0;
  int64_t disk_mb = 0;
  int64_t output_mb = 0;
};

}  // namespace fixrunner::executor
