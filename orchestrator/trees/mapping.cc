#include "orchestrator/trees/mapping.h"

#include <sys/mman.h>
#include <sys/stat.h>

#include "common/status.h"

namespace fixrunner::orchestrator {

absl::StatusOr<Mapping> MapFile(int fd) {
  struct stat info{};
  if (fstat(fd, &info) != 0) return ErrnoError("cannot measure a source");
  const auto size = static_cast<size_t>(info.st_size);
  if (size == 0) return Mapping{};
  void* start = mmap(nullptr, size, PROT_READ, MAP_SHARED, fd, 0);
  if (start == MAP_FAILED) return ErrnoError("cannot map a source");
  return Mapping{.bytes = {static_cast<const char*>(start), size},
                 .owner = {start, [size](void* address) { munmap(address, size); }}};
}

}  // namespace fixrunner::orchestrator
