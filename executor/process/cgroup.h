#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "common/files.h"
#include "executor/process/command_limits.h"

namespace fixrunner::executor {

// The cgroups under which commands get their own. With version 2 the two are one.
struct CgroupParents {
  std::filesystem::path memory;
  std::filesystem::path pids;

  int version() const { return memory == pids ? 2 : 1; }
};

// `membership` is the text of /proc/self/cgroup, and `mount` is /sys/fs/cgroup. The place is never
// one that would free commands from a limit that the executor is under. It may not be writable.
std::optional<CgroupParents> FindCgroupParents(const std::string& membership,
                                               const std::filesystem::path& mount);

// Ends what is in the cgroups under `parent` whose names start with `prefix`, and removes them.
void RemoveCgroups(const std::filesystem::path& parent, const std::string& prefix);

// Caps the memory and processes of one command. Destroying it ends what is left in it.
class Cgroup {
 public:
  static absl::StatusOr<std::unique_ptr<Cgroup>> Create(const CgroupParents& parents,
                                                        const std::string& name,
                                                        const Limits& limits);
  Cgroup(const Cgroup&) = delete;
  Cgroup& operator=(const Cgroup&) = delete;
  ~Cgroup();

  int version() const { return folders_.version(); }
  // What the launcher joins it by.
  absl::StatusOr<std::vector<UniqueFd>> OpenJoinFiles() const;

  bool RanOutOfMemory() const;
  bool RefusedProcess() const;

 private:
  explicit Cgroup(CgroupParents folders) : folders_(std::move(folders)) {}
  const CgroupParents folders_;
};

}  // namespace fixrunner::executor
