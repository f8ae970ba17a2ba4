// The parent of one command. It:
//   - starts the program under its limits, and tells a failed exec from a failing program;
//   - enforces the timeout, and watches memory and processes where no cgroup does;
//   - ends every process of the command when the program ends, the executor asks, or it dies;
//   - carries out the renames that only a sandbox's mounts would refuse;
//   - relays an install's connections to the proxy.
// In a sandbox it is process 1, which the command can neither signal nor look into.

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <thread>

#include "executor/launcher/descendants.h"
#include "executor/launcher/job.h"
#include "executor/launcher/renames.h"
#include "executor/proxy/relay/relay.h"

namespace fixrunner::executor::launcher {
namespace {

using Clock = std::chrono::steady_clock;
using std::chrono::milliseconds;

constexpr milliseconds kWatchInterval(50);
// Between SIGTERM and SIGKILL at a timeout, for a test runner to say what hung.
constexpr milliseconds kGrace(500);
// This process's exit takes the sandbox apart, which keeps two cores busy for a while. The report
// and the calls that follow it go first.
constexpr milliseconds kLinger(5);

void Send(const Report& report) { send(kControlFd, &report, sizeof report, MSG_NOSIGNAL); }

class Supervisor {
 public:
  explicit Supervisor(const Job& job) : job_(job) {
    sigset_t signals;
    sigfillset(&signals);
    sigprocmask(SIG_BLOCK, &signals, nullptr);
    sigemptyset(&signals);
    sigaddset(&signals, SIGCHLD);
    child_signals_ = signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);
  }

  Report Run() {
    const Event event = StartAndWatch();
    const auto duration = std::chrono::duration_cast<milliseconds>(Clock::now() - start_);
    const bool left_processes = event == Event::kEnded && status_ && has_children_;
    EndAll();
    return {.event = event,
            .status = event == Event::kNotStarted ? program_.exec_errno : status_.value_or(0),
            .duration_ms = duration.count(),
            .left_processes = left_processes};
  }

 private:
  Event StartAndWatch() {
    std::optional<Relay> relay;
    if (!job_.proxy_folder.empty() && !(relay = Relay::Listen(job_.proxy_folder))) {
      std::perror("cannot listen for the install's connections");
      return Event::kFailed;
    }
    program_ = Start(job_);
    if (program_.pid < 0) return Event::kFailed;
    if (program_.exec_errno != 0) return Event::kNotStarted;
    if (relay) std::thread([relay] { relay->Run(); }).detach();
    return Watch();
  }

  Event Watch() {
    const Clock::time_point deadline = start_ + milliseconds(job_.spec.timeout_ms);
    const bool counts = job_.spec.cgroups == Cgroups::kNone;
    Clock::time_point next_count = counts ? start_ + kWatchInterval : deadline;
    while (true) {
      if (!AwaitChildren(std::min(deadline, next_count))) return Event::kEnded;
      // A program that gave up on a failed fork leaves the evidence behind.
      if (status_) return counts && has_children_ ? CountUse() : Event::kEnded;
      const Clock::time_point now = Clock::now();
      if (now >= deadline) return TimeOut();
      if (now < next_count) continue;
      if (const Event event = CountUse(); event != Event::kEnded) return event;
      next_count = now + std::max<Clock::duration>(kWatchInterval, 10 * (Clock::now() - now));
    }
  }

  Event TimeOut() {
    kill(-program_.pid, SIGTERM);
    const Clock::time_point end = Clock::now() + kGrace;
    while (has_children_ && Clock::now() < end && AwaitChildren(end)) continue;
    return Event::kTimedOut;
  }

  // kEnded if no limit is passed.
  Event CountUse() const {
    const std::vector<Descendant> processes = FindDescendants();
    int64_t threads = 0;
    for (const Descendant& process : processes) threads += process.threads;
    if (threads > job_.spec.processes) return Event::kTooManyProcesses;
    return HoldMoreThan(processes, job_.spec.memory_bytes) ? Event::kTooMuchMemory : Event::kEnded;
  }

  // Returns at that time, or when a child has ended or renamed. False: the executor wants the end.
  bool AwaitChildren(Clock::time_point until) {
    const int64_t wait_ms = std::chrono::ceil<milliseconds>(until - Clock::now()).count();
    pollfd events[] = {{.fd = kControlFd, .events = POLLIN},
                       {.fd = child_signals_, .events = POLLIN},
                       {.fd = program_.renames, .events = POLLIN}};
    const int ready = poll(events, 3, static_cast<int>(std::clamp<int64_t>(wait_ms, 0, 60'000)));
    if ((events[2].revents & POLLIN) != 0) AnswerRename(program_.renames, job_.directory);
    if ((events[2].revents & POLLHUP) != 0) program_.renames = -1;
    Reap();
    return ready >= 0 && events[0].revents == 0;
  }

  void Reap() {
    signalfd_siginfo signal;
    while (read(child_signals_, &signal, sizeof signal) > 0) continue;
    int status = 0;
    pid_t pid = 0;
    while ((pid = waitpid(-1, &status, WNOHANG | __WALL)) > 0) {
      if (pid == program_.pid && !status_) status_ = status;
    }
    has_children_ = pid == 0;
  }

  void EndAll() {
    for (Reap(); has_children_; Reap()) {
      if (job_.spec.sandboxed && getpid() == 1) {
        kill(-1, SIGKILL);
      } else {
        for (const Descendant& process : FindDescendants()) kill(process.pid, SIGKILL);
      }
      pollfd event = {.fd = child_signals_, .events = POLLIN};
      poll(&event, 1, static_cast<int>(kWatchInterval.count()));
    }
  }

  const Job& job_;
  const Clock::time_point start_ = Clock::now();
  int child_signals_ = -1;
  Started program_;
  // Set once the program has ended.
  std::optional<int> status_;
  bool has_children_ = true;
};

// When the machine runs out of memory, the command should go before the user's own programs.
// Root's sandbox has a read-only /proc, and does without.
void VolunteerForOomKiller() {
  if (FILE* score = std::fopen("/proc/self/oom_score_adj", "we")) {
    std::fputs("1000", score);
    std::fclose(score);
  }
}

}  // namespace
}  // namespace fixrunner::executor::launcher

int main() {
  using namespace fixrunner::executor::launcher;
  const std::optional<Job> job = ReadJob();
  if (!job) {
    std::fprintf(stderr, "%s is a part of fixrunner-executor, and is started by it\n",
                 kProgramName);
    return 2;
  }
  VolunteerForOomKiller();
  // Being undumpable keeps the command out of this process's memory and descriptors.
  if (prctl(PR_SET_DUMPABLE, 0) != 0 || prctl(PR_SET_CHILD_SUBREAPER, 1) != 0) {
    std::perror("prctl");
    return 1;
  }
  Send({.event = Event::kLaunching});
  Send(Supervisor(*job).Run());
  if (job->spec.sandboxed) std::this_thread::sleep_for(kLinger);
  _exit(0);  // The relay's thread never returns.
}
