#include "common/spawn.h"

#include <fcntl.h>
#include <spawn.h>

#include <cerrno>
#include <csignal>

#include "absl/cleanup/cleanup.h"
#include "common/status.h"

namespace fixrunner {

absl::StatusOr<pid_t> Spawn(const std::vector<std::string>& argv, absl::Span<const UniqueFd> files,
                            const std::map<std::string, std::string>& environment,
                            const std::filesystem::path& directory) {
  posix_spawn_file_actions_t actions;
  posix_spawnattr_t attributes;
  posix_spawn_file_actions_init(&actions);
  posix_spawnattr_init(&attributes);
  const absl::Cleanup destroy = [&] {
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
  };

  const int count = static_cast<int>(files.size());
  std::vector<UniqueFd> copies;
  for (int number = 0; number < count; ++number) {
    int file = files[number].get();
    // Out of the way of the numbers that are being given out.
    if (file < count) file = copies.emplace_back(fcntl(file, F_DUPFD_CLOEXEC, count)).get();
    if (file < 0) return ErrnoError("cannot pass on a descriptor");
    posix_spawn_file_actions_adddup2(&actions, file, number);
  }
  posix_spawn_file_actions_addclosefrom_np(&actions, count);
  if (!directory.empty()) posix_spawn_file_actions_addchdir_np(&actions, directory.c_str());

  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigfillset(&signals);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  posix_spawnattr_setflags(&attributes,
                           POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);

  std::vector<std::string> variables;
  for (const auto& [key, value] : environment) variables.push_back(key + "=" + value);
  pid_t pid = 0;
  errno = posix_spawnp(&pid, argv.front().c_str(), &actions, &attributes, ExecPointers(argv).data(),
                       ExecPointers(variables).data());
  if (errno != 0) return ErrnoError("cannot start " + argv.front());
  return pid;
}

std::vector<char*> ExecPointers(const std::vector<std::string>& words) {
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (const std::string& word : words) pointers.push_back(const_cast<char*>(word.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

}  // namespace fixrunner
