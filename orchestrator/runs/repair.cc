#include "orchestrator/runs/repair.h"

#include <spdlog/spdlog.h>

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "orchestrator/executors/pool.h"
#include "orchestrator/runs/trial.h"

namespace fixrunner::orchestrator {
namespace {

absl::StatusOr<Conclusion> RepairLoop(Trial& trial, const Repairer::MakeEngine& make_engine, Journal& journal,
                                      int max_attempts) {
  ASSIGN_OR_RETURN(Conclusion standing, trial.Begin());
  if (standing.verdict != v1::VERDICT_NOT_FIXED) return standing;

  if (max_attempts == 1) {
    standing.message +=
        " No patch was tried: maxAttempts (--max-attempts) is 1, and counts this run of the tests.";
    return standing;
  }

  ASSIGN_OR_RETURN(EngineContext context, trial.AssignRepair());
  const std::unique_ptr<Engine> engine = make_engine(std::move(context));
  std::vector<Change> judged;
  for (int executions = 1; executions < max_attempts; ++executions) {
    ASSIGN_OR_RETURN(const Proposal proposal, engine->Propose(trial.feedback()));
    for (const std::string& warning : proposal.warnings) RETURN_IF_ERROR(journal.Warn(warning));
    if (proposal.change.empty() && judged.empty()) {
      return Conclusion{proposal.rejected ? v1::VERDICT_PATCH_REJECTED : v1::VERDICT_NO_PATCH,
                        proposal.summary, standing.evidence};
    }
    if (proposal.rejected) RETURN_IF_ERROR(journal.Warn(proposal.summary));
    if (proposal.change.empty() || std::ranges::count(judged, proposal.change) > 0) return standing;

    judged.push_back(proposal.change);
    ASSIGN_OR_RETURN(standing, trial.Verify(proposal));
    if (standing.verdict == v1::VERDICT_FIXED) return standing;
  }
  standing.message =
      absl::StrCat("No test run is left: maxAttempts is ", max_attempts, ". ", standing.message);
  return standing;
}

bool MayBeForLackOfNetwork(v1::Verdict verdict) {
  return verdict == v1::VERDICT_NOT_FIXED || verdict == v1::VERDICT_REGRESSED ||
         verdict == v1::VERDICT_NO_PATCH || verdict == v1::VERDICT_BUILD_FAILED;
}

}  // namespace

absl::StatusOr<Conclusion> Repairer::Repair(const Grading& grading, const Job& job,
                                            std::stop_token stop) {
  if (!job.source_problem.empty()) return Conclusion{v1::VERDICT_INFRA_ERROR, job.source_problem};
  ASSIGN_OR_RETURN(const Tree source, trees_.Get(job.tree_id));
  const absl::StatusOr<HiddenTests> hidden = HiddenTests::Apply(source, grading.test_patch);
  if (!hidden.ok()) {
    return Conclusion{v1::VERDICT_PATCH_REJECTED,
                      absl::StrCat("The hidden tests do not apply: ", hidden.status().message())};
  }

  v1::Placement placement;
  placement.set_runner(job.request.runner());
  placement.set_trusted(job.trusted);
  placement.set_label(job.run_id);
  const auto first_snapshot = [&] {
    v1::LeaseSnapshotRequest snapshot;
    *snapshot.mutable_placement() = placement;
    snapshot.set_key(FirstSnapshotKey(hidden->tree(), job.request.commands().install()));
    return snapshot;
  };
  ASSIGN_OR_RETURN(const ExecutorPool::Slot executor,
                   take_slot_({first_snapshot, job.evaluation.has_value()}, stop));
  spdlog::info("placed on {}", executor->address());

  const auto on_isolation = [&](v1::Isolation isolation) {
    return store_.Amend(job.run_id, [&](v1::Run& run) { run.set_isolation(isolation); });
  };
  // A store that fails shows in the run's next step, or at its end.
  const auto on_sandbox = [&](const v1::Sandbox& sandbox) {
    store_.Amend(job.run_id, [&](v1::Run& run) { *run.mutable_sandbox() = sandbox; }).IgnoreError();
  };
  WorkspaceFactory workspaces(*executor, placement, on_isolation, on_sandbox);
  Steps steps(job, hidden->tree(), settings_, workspaces, install_locks_, std::move(stop));
  Journal journal(store_, job.run_id);
  if (!job.source_warning.empty()) RETURN_IF_ERROR(journal.Warn(job.source_warning));
  Trial trial(job, grading, *hidden, steps, journal);

  ASSIGN_OR_RETURN(Conclusion conclusion,
                   RepairLoop(trial, make_engine_, journal, job.request.max_attempts()));
  if (workspaces.offline() && MayBeForLackOfNetwork(conclusion.verdict)) {
    RETURN_IF_ERROR(journal.Warn(absl::StrCat(
        "Tests and builds have no network beyond their own loopback. If they need one, ",
        workspaces.remote() ? "use the local runner and " : "", "set LOCAL_TEST_NETWORK=true.")));
  }
  if (std::optional<Workspace> last = trial.TakeLastWorkspace()) {
    const absl::StatusOr<std::string> path = std::move(*last).Keep();
    RETURN_IF_ERROR(
        path.ok() ? store_.Amend(job.run_id, [&](v1::Run& run) { run.set_kept_workspace(*path); })
                  : journal.Warn(absl::StrCat("The workspace could not be kept: ",
                                              path.status().message())));
  }
  return conclusion;
}

}  // namespace fixrunner::orchestrator
