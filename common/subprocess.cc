#include "common/subprocess.h"

#include <poll.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "common/files.h"
#include "common/status.h"

namespace fixrunner {
namespace {

// In-memory files for stdin, stdout and stderr. Unlike pipes, they never block either side.
using Streams = std::array<UniqueFd, 3>;

absl::StatusOr<Streams> MakeStreams(absl::string_view input) {
  Streams streams;
  for (UniqueFd& stream : streams) {
    stream.Reset(memfd_create("tool", MFD_CLOEXEC));
    if (!stream.valid()) return ErrnoError("memfd_create");
  }
  RETURN_IF_ERROR(WriteAll(streams[STDIN_FILENO].get(), input));
  lseek(streams[STDIN_FILENO].get(), 0, SEEK_SET);
  return streams;
}

absl::StatusOr<std::string> ReadFromStart(const UniqueFd& stream) {
  lseek(stream.get(), 0, SEEK_SET);
  return ReadAll(stream.get());
}

std::vector<char*> Pointers(std::vector<std::string>& words) {
  std::vector<char*> pointers;
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  return pointers;
}

absl::StatusOr<pid_t> Spawn(const ToolCall& call, const Streams& streams) {
  posix_spawn_file_actions_t actions;
  posix_spawnattr_t attributes;
  posix_spawn_file_actions_init(&actions);
  posix_spawnattr_init(&attributes);
  const absl::Cleanup destroy = [&] {
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
  };
  for (int fd = 0; fd < 3; ++fd) posix_spawn_file_actions_adddup2(&actions, streams[fd].get(), fd);
  posix_spawn_file_actions_addclosefrom_np(&actions, 3);
  if (!call.directory.empty())
    posix_spawn_file_actions_addchdir_np(&actions, call.directory.c_str());
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigfillset(&signals);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  posix_spawnattr_setflags(&attributes,
                           POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);

  std::vector<std::string> argv = call.argv;
  std::vector<std::string> environment;
  for (const auto& [key, value] : call.environment) environment.push_back(key + "=" + value);
  pid_t pid = 0;
  errno = posix_spawnp(&pid, argv[0].c_str(), &actions, &attributes, Pointers(argv).data(),
                       Pointers(environment).data());
  if (errno != 0) return ErrnoError("cannot start " + argv[0]);
  return pid;
}

absl::Status CheckOutputSize(const ToolCall& call, const Streams& streams) {
  for (const int fd : {STDOUT_FILENO, STDERR_FILENO}) {
    struct stat info{};
    if (fstat(streams[fd].get(), &info) != 0) return ErrnoError("fstat");
    if (static_cast<size_t>(info.st_size) > call.max_output_bytes) {
      return absl::OutOfRangeError(
          absl::StrCat(call.argv[0], " printed more than ", call.max_output_bytes, " bytes"));
    }
  }
  return absl::OkStatus();
}

// Leaves the process unreaped, so that its group's id stays its own.
absl::Status AwaitExit(const ToolCall& call, const Streams& streams, pid_t pid) {
  const UniqueFd process(static_cast<int>(syscall(SYS_pidfd_open, pid, 0)));
  if (!process.valid()) return ErrnoError("pidfd_open");
  const absl::Time deadline = absl::Now() + call.timeout;
  pollfd exited{process.get(), POLLIN};
  while (poll(&exited, 1, /*timeout=*/100) <= 0) {
    RETURN_IF_ERROR(CheckOutputSize(call, streams));
    if (call.keep_going) RETURN_IF_ERROR(call.keep_going());
    if (absl::Now() > deadline) {
      return absl::DeadlineExceededError(
          absl::StrCat(call.argv[0], " took more than ", absl::FormatDuration(call.timeout)));
    }
  }
  return CheckOutputSize(call, streams);
}

}  // namespace

absl::StatusOr<ToolResult> RunTool(const ToolCall& call) {
  ASSIGN_OR_RETURN(const Streams streams, MakeStreams(call.input));
  ASSIGN_OR_RETURN(const pid_t pid, Spawn(call, streams));
  const absl::Status ended = AwaitExit(call, streams, pid);
  kill(-pid, SIGKILL);
  int status = 0;
  TEMP_FAILURE_RETRY(waitpid(pid, &status, 0));
  RETURN_IF_ERROR(ended);

  ToolResult result{WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status)};
  ASSIGN_OR_RETURN(result.out, ReadFromStart(streams[STDOUT_FILENO]));
  ASSIGN_OR_RETURN(result.err, ReadFromStart(streams[STDERR_FILENO]));
  return result;
}

}  // namespace fixrunner
