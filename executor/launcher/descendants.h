#pragma once

#include <sys/types.h>

#include <cstdint>
#include <vector>

namespace fixrunner::executor::launcher {

struct Descendant {
  pid_t pid = 0;
  int64_t threads = 0;
  int64_t resident_bytes = 0;
};

// Of this process, from /proc. As it adopts orphans, these are all that the command started.
std::vector<Descendant> FindDescendants();

// Whether they hold more than `limit` bytes that the kernel cannot take back. A page that several
// share counts once.
bool HoldMoreThan(const std::vector<Descendant>& processes, int64_t limit);

}  // namespace fixrunner::executor::launcher
