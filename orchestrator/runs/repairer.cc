#include "orchestrator/runs/repairer.h"

#include <spdlog/spdlog.h>

#include "absl/strings/str_cat.h"
#include "api/rules/run_request.h"
#include "orchestrator/runs/setup_failure.h"
#include "orchestrator/runs/toolchain_choice.h"
#include "orchestrator/verdict/wording.h"

namespace fixrunner::orchestrator {

absl::StatusOr<Conclusion> Repairer::Conclude(const Job& job, const HiddenTests& hidden,
                                              Steps& steps, Journal& journal) {
  const v1::RunRequest& request = job.task.request();
  if (request.max_attempts() == 1 && request.engine() != v1::ENGINE_NONE) {
    RETURN_IF_ERROR(
        journal.Warn("To have a patch tried, make maxAttempts (--max-attempts) 2 or more."));
  }
  ASSIGN_OR_RETURN(Installation installation, InstallSource(steps, journal));
  if (installation.failed()) {
    std::string message = "The " + installation.DescribeFailure();
    const std::string more_time = TimeoutAdvice("install", installation.command->exit());
    message += more_time;
    if (job.task.install_detected() && more_time.empty() &&
        ExplainFailure(*installation.command).advice.empty()) {
      absl::StrAppend(&message, " The command was detected. ", HowToReplace("install"));
    }
    return Conclusion{v1::VERDICT_INSTALL_FAILED, message};
  }
  ASSIGN_OR_RETURN(const auto baseline, TestBaseline(std::move(installation), hidden,
                                                     *baselines_.For(job), steps, journal));
  return Repair(*baseline, make_engine_, job.run.usage(), steps, journal);
}

absl::StatusOr<Conclusion> Repairer::CarryOut(const Job& job, std::stop_token stop) {
  const Task& task = job.task;
  const std::string& id = job.run.id();
  if (!task.source_problem().empty())
    return Conclusion{v1::VERDICT_INFRA_ERROR, task.source_problem()};
  ASSIGN_OR_RETURN(const Tree source, trees_.Get(task.tree_id()));
  const absl::StatusOr<HiddenTests> hidden = HiddenTests::Apply(source, task.test_patch());
  if (!hidden.ok()) {
    return Conclusion{v1::VERDICT_PATCH_REJECTED,
                      absl::StrCat("The hidden tests do not apply: ", hidden.status().message())};
  }

  v1::Placement placement;
  placement.set_runner(task.request().runner());
  placement.set_trusted(task.trusted());
  placement.set_label(id);
  const v1::ChooseToolchainsRequest needed = ToolchainsNeeded(task, hidden->tree());
  const auto first_snapshot = [&] {
    v1::LeaseSnapshotRequest snapshot;
    *snapshot.mutable_placement() = placement;
    *snapshot.mutable_toolchains() = needed;
    snapshot.set_key(FirstSnapshotKey(hidden->tree(), task.tree_id(), task.request()));
    return snapshot;
  };
  ASSIGN_OR_RETURN(const ExecutorPool::Slot executor,
                   take_slot_({first_snapshot, job.run.has_evaluation()}, stop));
  spdlog::info("placed on {}", executor->address());
  ASSIGN_OR_RETURN(const RunToolchains toolchains,
                   ChooseToolchains(needed, task.request(), *executor, store_, id, stop));
  if (!toolchains.choice.failure().empty()) {
    return Conclusion{v1::VERDICT_INSTALL_FAILED, toolchains.choice.failure()};
  }
  *placement.mutable_toolchains() = toolchains.choice.toolchains();

  const auto on_isolation = [&](v1::Isolation isolation) {
    return store_.Amend(id, [&](v1::Run& run) { run.set_isolation(isolation); });
  };
  // A store that fails shows in the run's next step, or at its end.
  const auto on_sandbox = [&](const v1::Sandbox& sandbox) {
    store_.Amend(id, [&](v1::Run& run) { *run.mutable_sandbox() = sandbox; }).IgnoreError();
  };
  WorkspaceFactory workspaces(*executor, placement, on_isolation, on_sandbox);
  Steps steps(task, hidden->tree(), source, settings_, workspaces, install_locks_, std::move(stop));
  Journal journal(store_, id);
  if (!task.source_warning().empty()) RETURN_IF_ERROR(journal.Warn(task.source_warning()));

  ASSIGN_OR_RETURN(Conclusion conclusion, Conclude(job, *hidden, steps, journal));
  if (steps.kept()) {
    const absl::StatusOr<std::string> path = std::move(*steps.kept()).Keep();
    RETURN_IF_ERROR(path.ok()
                        ? store_.Amend(id, [&](v1::Run& run) { run.set_kept_workspace(*path); })
                        : journal.Warn(absl::StrCat("The workspace could not be kept: ",
                                                    path.status().message())));
  }
  return conclusion;
}

}  // namespace fixrunner::orchestrator
