#pragma once

#include <sched.h>

#include <vector>

namespace fixrunner::executor {

// The processors that one command is bound to while this lives: those that the fewest other shares
// hold. Safe to make from any thread.
class CpuShare {
 public:
  // It holds none if `count` is 0, or is not less than the executor has.
  explicit CpuShare(int count);
  CpuShare(const CpuShare&) = delete;
  CpuShare& operator=(const CpuShare&) = delete;
  ~CpuShare();

  // Empty if it holds none.
  cpu_set_t set() const;

 private:
  std::vector<int> cpus_;
};

}  // namespace fixrunner::executor
