#include "executor/launcher/job.h"

#include <fcntl.h>
#include <linux/filter.h>
#include <linux/sched.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstring>

namespace fixrunner::executor::launcher {
namespace {

// Lets the count pass the limit, so that the watch sees it and can name it.
constexpr rlim_t kProcessSlack = 16;
// In place of an errno from exec.
constexpr int kSetUpFailed = -1;

// Says which step failed.
bool Did(bool success, const char* step) {
  if (!success) std::perror(step);
  return success;
}

std::vector<char*> Pointers(const std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (const std::string& text : strings) pointers.push_back(const_cast<char*>(text.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

bool Lower(decltype(RLIMIT_CORE) resource, rlim_t most) {
  rlimit limit;
  if (getrlimit(resource, &limit) != 0) return false;
  limit.rlim_cur = limit.rlim_max = std::min(most, limit.rlim_cur);
  return setrlimit(resource, &limit) == 0;
}

bool SetLimits(const JobSpec& spec) {
  // Only in a user namespace does RLIMIT_NPROC leave the user's other processes out of the count.
  const bool cap_processes = spec.sandboxed && spec.cgroups == Cgroups::kNone;
  return Lower(RLIMIT_CORE, 0) && Lower(RLIMIT_FSIZE, spec.file_bytes) &&
         (!cap_processes || Lower(RLIMIT_NPROC, spec.processes + kProcessSlack));
}

// Moving a whole process between cgroups waits out an RCU grace period, which takes longer than
// all the rest. Being born in one (version 2), or moving as a lone thread (version 1), does not.
pid_t ForkIntoCgroups(Cgroups cgroups, bool& joined) {
  if (cgroups == Cgroups::kVersion2) {
    clone_args args = {
        .flags = CLONE_INTO_CGROUP, .exit_signal = SIGCHLD, .cgroup = kFirstCgroupFd};
    const auto pid = static_cast<pid_t>(syscall(SYS_clone3, &args, sizeof args));
    // Some container runtimes hide clone3.
    if (pid >= 0 || errno != ENOSYS) return pid;
  }
  const pid_t pid = fork();
  if (pid == 0 && cgroups == Cgroups::kVersion1) {
    joined = write(kFirstCgroupFd, "0", 1) == 1 && write(kFirstCgroupFd + 1, "0", 1) == 1;
  } else if (pid == 0 && cgroups == Cgroups::kVersion2) {
    joined = write(openat(kFirstCgroupFd, "cgroup.procs", O_WRONLY | O_CLOEXEC), "0", 1) == 1;
  }
  return pid;
}

bool ApplyFilter(const std::string& filter) {
  if (filter.empty()) return true;
  std::vector<sock_filter> code(filter.size() / sizeof(sock_filter));
  std::memcpy(code.data(), filter.data(), code.size() * sizeof(sock_filter));
  const sock_fprog program = {.len = static_cast<uint16_t>(code.size()), .filter = code.data()};
  return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
         prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0;
}

// In the child. Returns only on failure, with exec's errno or kSetUpFailed.
int Become(const Job& job) {
  sigset_t none;
  sigemptyset(&none);
  const bool ready =
      Did(setsid() >= 0, "cannot start a session") &&
      Did(sigprocmask(SIG_SETMASK, &none, nullptr) == 0, "cannot unblock signals") &&
      Did(SetLimits(job.spec), "cannot set limits") &&
      Did(chdir(job.directory.c_str()) == 0, "cannot enter the repository") &&
      Did(ApplyFilter(job.filter), "cannot load the seccomp filter") &&
      Did(close_range(kControlFd, ~0U, CLOSE_RANGE_CLOEXEC) == 0, "cannot close descriptors") &&
      Did(dup2(kStdoutFd, STDOUT_FILENO) >= 0 && dup2(kStderrFd, STDERR_FILENO) >= 0,
          "cannot redirect output");
  if (!ready) return kSetUpFailed;

  std::vector<char*> arguments = Pointers(job.arguments);
  std::vector<char*> variables = Pointers(job.variables);
  environ = variables.data();  // So that the search is on the command's PATH.
  execvp(arguments.front(), arguments.data());
  return errno;
}

}  // namespace

std::optional<Job> ReadJob() {
  const off_t size = lseek(kJobFd, 0, SEEK_END);
  if (size < static_cast<off_t>(sizeof(JobSpec))) return std::nullopt;
  std::string bytes(size, '\0');
  if (pread(kJobFd, bytes.data(), bytes.size(), 0) != size) return std::nullopt;

  Job job;
  std::memcpy(&job.spec, bytes.data(), sizeof(JobSpec));
  job.filter = bytes.substr(sizeof(JobSpec), job.spec.filter_bytes);
  size_t at = sizeof(JobSpec) + job.filter.size();
  const auto next = [&] {
    std::string text = bytes.c_str() + std::min(at, bytes.size());
    at += text.size() + 1;
    return text;
  };
  job.directory = next();
  job.proxy_folder = next();
  while (job.arguments.size() < job.spec.arguments) job.arguments.push_back(next());
  while (at < bytes.size()) job.variables.push_back(next());
  return job;
}

Started Start(const Job& job) {
  // A successful exec closes this pipe with nothing in it.
  int failure[2];
  if (!Did(pipe2(failure, O_CLOEXEC) == 0, "cannot make a pipe")) return {};
  bool joined = true;
  const pid_t pid = ForkIntoCgroups(job.spec.cgroups, joined);
  if (!Did(pid >= 0, "cannot fork")) return {};
  if (pid == 0) {
    const int error = Did(joined, "cannot join the cgroup") ? Become(job) : kSetUpFailed;
    _exit(write(failure[1], &error, sizeof error) < 0 ? 2 : 1);
  }

  close(failure[1]);
  int error = 0;
  if (read(failure[0], &error, sizeof error) < 0 || error == kSetUpFailed) return {};
  return {.pid = pid, .exec_errno = error};
}

}  // namespace fixrunner::executor::launcher
