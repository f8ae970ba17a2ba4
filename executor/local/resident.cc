#include "executor/local/resident.h"

#include <poll.h>
#include <unistd.h>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "common/ids.h"
#include "common/status.h"
#include "common/text.h"
#include "executor/local/launcher/protocol.h"
#include "executor/local/process/launcher_process.h"

namespace fixrunner::executor {
namespace {

constexpr int64_t kYearMs = int64_t{365} * 24 * 60 * 60 * 1000;
constexpr int kTimeoutMs = 5000;

class LocalResident final : public Resident {
 public:
  LocalResident(WorkspaceRoot& root, std::unique_ptr<Cgroup> cgroup,
                std::unique_ptr<LauncherProcess> process)
      : root_(root), cgroup_(std::move(cgroup)), process_(std::move(process)) {}

  ~LocalResident() override {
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
    char buffer[1024];
    const ssize_t size = read(process_->output(v1::STREAM_STDERR), buffer, sizeof buffer);
    exit.set_detail(absl::StrCat(process_->Complaints(),
                                 ToValidUtf8(absl::StripAsciiWhitespace(
                                     {buffer, size < 0 ? 0 : static_cast<size_t>(size)}))));
    return exit;
  }

 private:
  // The launcher's last word, or kFailed if it went without one.
  launcher::Event AwaitReport() const {
    pollfd control = {.fd = process_->control(), .events = POLLIN};
    launcher::Report report;
    while (poll(&control, 1, kTimeoutMs) > 0) {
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

absl::StatusOr<std::unique_ptr<Resident>> StartResidentAt(const LocalHost& host,
                                                          const ExecutionSite& site,
                                                          const ResidentCommand& resident) {
  const Abilities& abilities = host.abilities;
  CommandPlan plan = host.machine.Plan(
      {.argv = resident.argv, .repo = site.repo, .home = site.home, .sandboxed = host.sandboxed()});
  plan.mounts.push_back({Mount::Kind::kReadOnly, resident.folder, resident.folder});
  const Sandbox sandbox = {.bubblewrap = abilities.bubblewrap,
                           .seccomp_filter = abilities.seccomp_filter,
                           .layers = site.layers,
                           .private_folder = site.private_folder,
                           .mounts = std::move(plan.mounts)};
  Command command = {.argv = std::move(plan.argv),
                     .environment = std::move(plan.environment),
                     .directory = site.repo,
                     .timeout_ms = kYearMs,
                     .limits = LimitsOf(host.settings),
                     .sandbox = host.sandboxed() ? &sandbox : nullptr,
                     .input = resident.input};
  command.limits.memory_mb = resident.memory_mb;

  std::unique_ptr<Cgroup> cgroup;
  if (abilities.cgroups.ok()) {
    ASSIGN_OR_RETURN(
        cgroup,
        Cgroup::Create(*abilities.cgroups, abilities.cgroup_prefix + RandomHex(6), command.limits));
    command.cgroup = cgroup.get();
  }
  ASSIGN_OR_RETURN(std::unique_ptr<LauncherProcess> process, LauncherProcess::Start(command));
  return std::make_unique<LocalResident>(host.root, std::move(cgroup), std::move(process));
}

}  // namespace fixrunner::executor
