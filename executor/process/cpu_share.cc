#include "executor/process/cpu_share.h"

#include <algorithm>
#include <array>
#include <mutex>

namespace fixrunner::executor {
namespace {

std::mutex holders_mutex;
std::array<int, CPU_SETSIZE> holders_of_cpu;  // Guarded by holders_mutex.

}  // namespace

CpuShare::CpuShare(int count) {
  cpu_set_t own;
  if (count <= 0 || sched_getaffinity(0, sizeof own, &own) != 0 || count >= CPU_COUNT(&own)) return;
  for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
    if (CPU_ISSET(cpu, &own)) cpus_.push_back(cpu);
  }
  const std::lock_guard lock(holders_mutex);
  std::ranges::stable_sort(cpus_, {}, [](int cpu) { return holders_of_cpu[cpu]; });
  cpus_.resize(count);
  for (const int cpu : cpus_) ++holders_of_cpu[cpu];
}

CpuShare::~CpuShare() {
  const std::lock_guard lock(holders_mutex);
  for (const int cpu : cpus_) --holders_of_cpu[cpu];
}

cpu_set_t CpuShare::set() const {
  cpu_set_t set{};
  for (const int cpu : cpus_) CPU_SET(cpu, &set);
  return set;
}

}  // namespace fixrunner::executor
