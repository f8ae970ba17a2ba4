#include "orchestrator/runs/checks/checks.h"
#include "orchestrator/runs/hunk_trials.h"

namespace fixrunner::orchestrator {

// Adds to the evidence of a fix, and rejects nothing. No engine is told of what it finds.
absl::Status ReviewHunks(Verification& state) {
  const Tree& before = state.baseline.hidden.tree();
  const Tree after = WithChange(before, state.change);
  const TestedChange change{before, after, state.steps, state.prepared, *state.tests};
  v1::Evidence& evidence = *state.conclusion.evidence;
  FindSuspicious(change, evidence);
  return TryHunks(change, state.steps.task().request().hunks(), state.journal, state.attempt,
                  evidence);
}

}  // namespace fixrunner::orchestrator
