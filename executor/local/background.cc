#include <poll.h>
#include <unistd.h>

#include "common/status.h"
#include "executor/launcher/protocol.h"
#include "executor/local/execution.h"
#include "executor/process/launcher_process.h"

namespace fixrunner::executor {
namespace {

constexpr int kStopGraceMs = 5000;

class LocalProcess final : public BackgroundProcess {
 public:
  LocalProcess(WorkspaceRoot& root, std::unique_ptr<Cgroup> cgroup,
               std::unique_ptr<LauncherProcess> process)
      : root_(root), cgroup_(std::move(cgroup)), process_(std::move(process)) {}

  ~LocalProcess() override {
    process_->AskToStop();
    AwaitReport();
    root_.DestroyLater(std::move(cgroup_));
  }

  v1::Exit AwaitEnd() override {
    const launcher::Event event = AwaitReport();
    v1::Exit exit;
    if (event == launcher::Event::kNotStarted) {
      exit.set_outcome(v1::OUTCOME_NOT_STARTED);
    } else if (event == launcher::Event::kTooMuchMemory || (cgroup_ && cgroup_->RanOutOfMemory())) {
      exit.set_outcome(v1::OUTCOME_MEMORY_LIMIT);
    } else {
      exit.set_outcome(v1::OUTCOME_EXITED);
    }
    exit.set_detail(process_->Diagnostics() + PendingText(process_->output(v1::STREAM_STDERR)));
    return exit;
  }

 private:
  // The launcher's last word, or kFailed if it went without one.
  launcher::Event AwaitReport() const {
    pollfd control = {.fd = process_->control(), .events = POLLIN};
    launcher::Report report;
    while (poll(&control, 1, kStopGraceMs) > 0) {
      if (read(control.fd, &report, sizeof report) != sizeof report)
        return launcher::Event::kFailed;
      if (report.event != launcher::Event::kLaunching) return report.event;
    }
    process_->Kill();
    return launcher::Event::kFailed;
  }

  WorkspaceRoot& root_;
  std::unique_ptr<Cgroup> cgroup_;
  const std::unique_ptr<LauncherProcess> process_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<BackgroundProcess>> StartBackgroundAt(
    const LocalHost& host, const ExecutionSite& site, const BackgroundCommand& background) {
  const Abilities& abilities = host.abilities;
  CommandPlan plan = host.machine.Plan({.argv = background.argv,
                                        .repo = site.repo,
                                        .home = site.home,
                                        .sandboxed = host.sandboxed()});
  plan.mounts.push_back({Mount::Kind::kReadOnly, background.folder, background.folder});
  const Sandbox sandbox = abilities.NewSandbox(site.layers, site.private_folder, plan.mounts);
  Command command = {.argv = std::move(plan.argv),
                     .environment = std::move(plan.environment),
                     .directory = site.repo,
                     .timeout_ms = kLongestTimeoutMs,
                     .limits = LimitsOf(host.settings),
                     .sandbox = host.sandboxed() ? &sandbox : nullptr,
                     .input = background.input};
  command.limits.memory_mb = background.memory_mb;

  ASSIGN_OR_RETURN(std::unique_ptr<Cgroup> cgroup, abilities.NewCgroup(command.limits));
  command.cgroup = cgroup.get();
  ASSIGN_OR_RETURN(std::unique_ptr<LauncherProcess> process, LauncherProcess::Start(command));
  return std::make_unique<LocalProcess>(host.root, std::move(cgroup), std::move(process));
}

}  // namespace fixrunner::executor
