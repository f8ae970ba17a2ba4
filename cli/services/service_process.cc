#include "cli/services/service_process.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "common/spawn.h"
#include "common/status.h"

namespace fixrunner::cli {
namespace {

// Runs between fork and exec, so it makes system calls only.
[[noreturn]] void ExecService(pid_t parent, int input, int output, char** argv, char** envp) {
  setsid();
  prctl(PR_SET_PDEATHSIG, SIGINT);
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
  signal(SIGINT, SIG_DFL);
  // The parent may have died before the request for a signal was made.
  if (getppid() == parent && dup2(input, STDIN_FILENO) >= 0 && dup2(output, STDOUT_FILENO) >= 0) {
    execve(argv[0], argv, envp);
  }
  _exit(127);
}

}  // namespace

absl::StatusOr<ServiceProcess> ServiceProcess::Spawn(const std::filesystem::path& program,
                                                     const KeyValues& environment) {
  if (access(program.c_str(), X_OK) != 0) {
    return FailedPrecondition(program.string(),
                              " is missing; it belongs next to the fixrunner program");
  }
  // The environment holds every setting, so no file may add to it.
  std::vector<std::string> words = {program.string(), "--env-file", "/dev/null"};
  std::vector<std::string> variables;
  for (const auto& [key, value] : environment) variables.push_back(absl::StrCat(key, "=", value));
  std::vector<char*> argv = ExecPointers(words);
  std::vector<char*> envp = ExecPointers(variables);

  ASSIGN_OR_RETURN(const UniqueFd input, OpenFile("/dev/null", O_RDONLY));
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return ErrnoError("cannot make a pipe");
  UniqueFd read_end(ends[0]);
  const UniqueFd write_end(ends[1]);

  const pid_t parent = getpid();
  const pid_t pid = fork();
  if (pid < 0) return ErrnoError(absl::StrCat("cannot start ", program.string()));
  if (pid == 0) ExecService(parent, input.get(), write_end.get(), argv.data(), envp.data());
  return ServiceProcess(pid, std::move(read_end));
}

void ServiceProcess::ReadOutput() {
  std::array<char, 4096> buffer;
  const ssize_t size = read(output_.get(), buffer.data(), buffer.size());
  if (size <= 0) {
    output_.Reset();
  } else if (!absl::StrContains(first_line_, '\n')) {
    first_line_.append(buffer.data(), size);
  }
}

std::optional<std::string> ServiceProcess::AnnouncedAddress() const {
  const size_t end = first_line_.find('\n');
  if (end == std::string::npos) return std::nullopt;
  return std::string(absl::StripPrefix(first_line_.substr(0, end), "listening on "));
}

std::optional<int> ServiceProcess::Reap() const {
  int status = 0;
  if (waitpid(pid_, &status, WNOHANG) != pid_) return std::nullopt;
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

}  // namespace fixrunner::cli
