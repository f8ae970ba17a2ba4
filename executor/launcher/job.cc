#include "executor/launcher/job.h"

#include <fcntl.h>
#include <linux/filter.h>
#include <linux/sched.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstring>

#include "executor/launcher/renames.h"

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
  if (CPU_COUNT(&spec.cpus) > 0 && sched_setaffinity(0, sizeof spec.cpus, &spec.cpus) != 0)
    return false;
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

// posix_spawn leaves ignored the two signals that the C library keeps for itself, and sigaction
// refuses to touch them.
void RestoreReservedSignals() {
  const uint64_t default_action[4] = {};
  for (const int signal : {32, 33}) {
    syscall(SYS_rt_sigaction, signal, default_action, nullptr, sizeof(uint64_t));
  }
}

bool ApplyFilter(const std::string& filter) {
  if (filter.empty()) return true;
  std::vector<sock_filter> code(filter.size() / sizeof(sock_filter));
  std::memcpy(code.data(), filter.data(), code.size() * sizeof(sock_filter));
  const sock_fprog program = {.len = static_cast<uint16_t>(code.size()), .filter = code.data()};
  return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
         prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0;
}

// What the child tells the launcher: an error, or else a descriptor.
struct Note {
  int error = 0;
  alignas(cmsghdr) char control[CMSG_SPACE(sizeof(int))] = {};
  iovec data = {&error, sizeof error};
  msghdr message = {
      .msg_iov = &data, .msg_iovlen = 1, .msg_control = control, .msg_controllen = sizeof control};
};

bool HandOverRenames(int launcher) {
  const int reports = ReportRenames();
  if (reports < 0) return true;
  Note note;
  cmsghdr* header = CMSG_FIRSTHDR(&note.message);
  *header = {
      .cmsg_len = CMSG_LEN(sizeof reports), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
  std::memcpy(CMSG_DATA(header), &reports, sizeof reports);
  return sendmsg(launcher, &note.message, 0) >= 0;
}

// In the child. Returns only on failure, with exec's errno or kSetUpFailed.
int Become(const Job& job, int launcher) {
  RestoreReservedSignals();
  sigset_t none;
  sigemptyset(&none);
  const bool ready =
      Did(setsid() >= 0, "cannot start a session") &&
      Did(sigprocmask(SIG_SETMASK, &none, nullptr) == 0, "cannot unblock signals") &&
      Did(SetLimits(job.spec), "cannot set limits") &&
      Did(chdir(job.directory.c_str()) == 0, "cannot enter the repository") &&
      Did(ApplyFilter(job.filter), "cannot load the seccomp filter") &&
      Did(!job.spec.sandboxed || HandOverRenames(launcher), "cannot report renames") &&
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
  // A successful exec closes this socket with no error in it.
  int notes[2];
  if (!Did(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, notes) == 0, "socketpair")) {
    return {};
  }
  bool joined = true;
  const pid_t pid = ForkIntoCgroups(job.spec.cgroups, joined);
  if (!Did(pid >= 0, "cannot fork")) return {};
  if (pid == 0) {
    const int error = Did(joined, "cannot join the cgroup") ? Become(job, notes[1]) : kSetUpFailed;
    _exit(write(notes[1], &error, sizeof error) < 0 ? 2 : 1);
  }

  close(notes[1]);
  Started started = {.pid = pid};
  while (true) {
    Note note;
    const ssize_t size = recvmsg(notes[0], &note.message, MSG_CMSG_CLOEXEC);
    if (size == 0) return started;
    if (size < 0 || note.error == kSetUpFailed) return {};
    started.exec_errno = note.error;
    if (const cmsghdr* header = CMSG_FIRSTHDR(&note.message)) {
      std::memcpy(&started.renames, CMSG_DATA(header), sizeof started.renames);
    }
  }
}

}  // namespace fixrunner::executor::launcher
