#include "executor/process/launcher_process.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <thread>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "common/spawn.h"
#include "common/status.h"
#include "common/text.h"
#include "executor/launcher/protocol.h"

namespace fixrunner::executor {
namespace {

launcher::Cgroups KindOf(const Cgroup* cgroup) {
  if (cgroup == nullptr) return launcher::Cgroups::kNone;
  return cgroup->version() == 1 ? launcher::Cgroups::kVersion1 : launcher::Cgroups::kVersion2;
}

// In a file, the variables cannot steer bubblewrap or the launcher, nor show in a process list.
std::string EncodeJob(const Command& command) {
  const Sandbox* sandbox = command.sandbox;
  const std::string filter = sandbox != nullptr ? sandbox->seccomp_filter : "";
  const launcher::JobSpec spec = {.timeout_ms = command.timeout_ms,
                                  .memory_bytes = command.limits.memory_mb * kMebibyte,
                                  .processes = command.limits.processes,
                                  .file_bytes = command.limits.disk_mb * kMebibyte,
                                  .filter_bytes = filter.size(),
                                  .arguments = command.argv.size(),
                                  .cpus = command.cpus,
                                  .cgroups = KindOf(command.cgroup),
                                  .sandboxed = sandbox != nullptr};
  std::string bytes(reinterpret_cast<const char*>(&spec), sizeof spec);
  bytes += filter;
  const auto add = [&](const std::string& text) { bytes.append(text).push_back('\0'); };
  add(command.directory);
  add(sandbox != nullptr && !sandbox->proxy_folder.empty() ? kSandboxProxy : "");
  for (const std::string& word : command.argv) add(word);
  for (const auto& [name, value] : command.environment) add(absl::StrCat(name, "=", value));
  return bytes;
}

// Gives the end to write to.
absl::StatusOr<UniqueFd> MakePipe(UniqueFd& read_end) {
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0) return ErrnoError("cannot make a pipe");
  read_end.Reset(ends[0]);
  fcntl(ends[0], F_SETFL, O_NONBLOCK);
  return UniqueFd(ends[1]);
}

absl::Status Prepare(const Command& command, const Invocation& invocation) {
  for (const auto& folder : invocation.folders) RETURN_IF_ERROR(MakePrivateFolder(folder));
  RETURN_IF_ERROR(command.prepare());
  return ClearMountPoints(command.sandbox->layers, invocation.mount_points);
}

}  // namespace

std::filesystem::path LauncherPath() {
  static const auto path = ProgramFolder().parent_path() / "libexec" / launcher::kProgramName;
  return path;
}

absl::StatusOr<std::unique_ptr<LauncherProcess>> LauncherProcess::Start(const Command& command) {
  std::unique_ptr<LauncherProcess> process(new LauncherProcess);
  std::vector<UniqueFd> files(launcher::kFirstCgroupFd);
  if (command.input >= 0) {
    files[STDIN_FILENO].Reset(fcntl(command.input, F_DUPFD_CLOEXEC, 0));
  } else {
    ASSIGN_OR_RETURN(files[STDIN_FILENO], OpenFile("/dev/null", O_RDONLY));
  }
  ASSIGN_OR_RETURN(files[STDERR_FILENO], MakePipe(process->diagnostics_));
  ASSIGN_OR_RETURN(files[STDOUT_FILENO], OpenFile("/dev/null", O_WRONLY));
  ASSIGN_OR_RETURN(files[launcher::kJobFd], MemoryFile(EncodeJob(command)));
  ASSIGN_OR_RETURN(files[launcher::kStdoutFd], MakePipe(process->stdout_));
  ASSIGN_OR_RETURN(files[launcher::kStderrFd], MakePipe(process->stderr_));
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0, ends) != 0) {
    return ErrnoError("cannot make a socket pair");
  }
  process->control_.Reset(ends[0]);
  files[launcher::kControlFd].Reset(ends[1]);

  if (command.cgroup != nullptr) {
    ASSIGN_OR_RETURN(std::vector<UniqueFd> join_files, command.cgroup->OpenJoinFiles());
    std::ranges::move(join_files, std::back_inserter(files));
  }
  Invocation invocation = {.argv = {LauncherPath()}};
  if (command.sandbox != nullptr) {
    ASSIGN_OR_RETURN(invocation, PrepareSandbox(*command.sandbox, LauncherPath(),
                                                static_cast<int>(files.size())));
    std::ranges::move(invocation.files, std::back_inserter(files));
  } else {
    RETURN_IF_ERROR(command.prepare());
  }
  const absl::StatusOr<pid_t> pid = Spawn(invocation.argv, files);
  // Whatever is missing or refused here is the executor's own, not the caller's.
  if (!pid.ok()) return absl::InternalError(pid.status().message());
  process->pid_ = *pid;
  const absl::Status ready =
      command.sandbox != nullptr ? Prepare(command, invocation) : absl::OkStatus();
  if (ready.ok()) return process;  // Which opens the gate.
  process->Kill();
  return ready;
}

LauncherProcess::~LauncherProcess() {
  if (pid_ > 0) std::thread([pid = pid_] { waitpid(pid, nullptr, 0); }).detach();
}

std::string PendingText(int pipe) {
  char buffer[2048];
  const ssize_t size = read(pipe, buffer, sizeof buffer);
  return ToValidUtf8(
      absl::StripAsciiWhitespace({buffer, size < 0 ? 0 : static_cast<size_t>(size)}));
}

void LauncherProcess::AskToStop() const { shutdown(control_.get(), SHUT_WR); }

// The group has bubblewrap and the sandbox's process 1, whose end is the end of all in there.
void LauncherProcess::Kill() const { kill(-pid_, SIGKILL); }

}  // namespace fixrunner::executor
