#include "orchestrator/runs/build_attempt.h"
#include "orchestrator/runs/checks/checks.h"

namespace fixrunner::orchestrator {

absl::Status Build(Verification& state) {
  if (!state.steps.HasBuild()) return absl::OkStatus();
  StartBuild unpatched;
  if (!state.change.empty()) {
    RETURN_IF_ERROR(state.journal.End(state.attempt, /*passed=*/true));
    unpatched = [&] { return state.steps.Build(state.baseline.prepared); };
  }
  if (state.build == nullptr) state.build = state.steps.Build(state.prepared);
  ASSIGN_OR_RETURN(const BuildAttempt built,
                   FollowBuild(*state.build, unpatched, state.steps.task(), state.journal));
  state.candidate.add_attempt_numbers(built.number);
  state.command = built.command;
  return built.failure.empty() ? absl::OkStatus()
                               : state.Reject(v1::VERDICT_BUILD_FAILED, built.failure);
}

}  // namespace fixrunner::orchestrator
