#include "absl/strings/str_cat.h"
#include "orchestrator/runs/checks/checks.h"
#include "orchestrator/verdict/wording.h"

namespace fixrunner::orchestrator {
namespace {

absl::StatusOr<bool> BaselineBuilds(Verification& state, v1::Attempt& attempt) {
  ASSIGN_OR_RETURN(const v1::CommandResult result,
                   state.steps.Build(state.baseline.prepared)->Take());
  RETURN_IF_ERROR(state.journal.AddCheck(attempt, v1::Check::KIND_BASELINE_BUILD, result));
  RETURN_IF_ERROR(CheckForFault("build", result.exit(), /*patched=*/false));
  return Succeeded(result.exit());
}

}  // namespace

// Builds, in an attempt of its own. A detected build counts only if it works without the change.
absl::Status Build(Verification& state) {
  Journal& journal = state.journal;
  if (!state.steps.HasBuild()) return absl::OkStatus();
  const bool patched = !state.change.empty();
  if (patched) RETURN_IF_ERROR(journal.End(state.attempt, /*passed=*/true));
  ASSIGN_OR_RETURN(v1::Attempt attempt, journal.Begin(v1::PHASE_BUILD));
  state.candidate.add_attempt_numbers(attempt.number());
  if (state.build == nullptr) state.build = state.steps.Build(state.prepared);
  ASSIGN_OR_RETURN(state.command, journal.Follow(*state.build, attempt));
  *attempt.mutable_command() = state.command;
  const v1::Exit& exit = state.command.exit();
  RETURN_IF_ERROR(journal.End(attempt, Succeeded(exit), CheckForFault("build", exit, patched)));
  if (Succeeded(exit)) return absl::OkStatus();

  bool counts = !state.steps.task().build_detected();
  if (!counts && patched) {
    ASSIGN_OR_RETURN(counts, BaselineBuilds(state, attempt));
  }
  if (!counts) {
    return journal.Warn(absl::StrCat("The detected build command ", DescribeExit(exit),
                                     ". It fails without any patch, so it does not count."));
  }
  return state.Reject(
      v1::VERDICT_BUILD_FAILED,
      absl::StrCat("The tests pass, but the build command ", DescribeExit(exit), "."));
}

}  // namespace fixrunner::orchestrator
