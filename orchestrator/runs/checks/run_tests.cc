#include "orchestrator/runs/checks/checks.h"

namespace fixrunner::orchestrator {

absl::Status RunTests(Verification& state) {
  Steps& steps = state.steps;
  // The build does not depend on the tests. If they fail, it is cancelled and never shown.
  if (steps.HasBuild() && steps.MayOverlap()) state.build = steps.Build(state.prepared);
  ASSIGN_OR_RETURN(state.tests, state.journal.Follow(*steps.Test(state.prepared, /*may_keep=*/true),
                                                     state.attempt));
  state.command = state.tests->command;
  RETURN_IF_ERROR(state.journal.AddTests(state.attempt, *state.tests));
  return CheckForFault("test", state.command.exit(), /*patched=*/true);
}

}  // namespace fixrunner::orchestrator
