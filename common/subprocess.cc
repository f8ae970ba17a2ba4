#include "common/subprocess.h"

#include <poll.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "common/files.h"
#include "common/spawn.h"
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
  ASSIGN_OR_RETURN(const pid_t pid, Spawn(call.argv, streams, call.environment, call.directory));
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
