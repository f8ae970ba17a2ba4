#include "orchestrator/runs/checks/checks.h"
#include "orchestrator/runs/scratch_files.h"

namespace fixrunner::orchestrator {

// Drops the edits to protected paths and the scratch files, and stores the candidate.
absl::Status SetAside(Verification& state) {
  const Baseline& baseline = state.baseline;
  SiftedChange sifted = baseline.visible_protection.Sift(state.offer.proposal.change);
  const std::vector<std::string>& unapplied = state.offer.proposal.set_aside;
  for (const std::string& path : unapplied) {
    if (!state.offer.proposal.change.contains(path)) sifted.set_aside.push_back(path);
  }
  state.openly_set_aside = sifted.set_aside;
  state.change = baseline.hidden.empty() ? sifted.kept
                                         : baseline.hidden.PutOnTopOf(sifted, baseline.protection);
  state.set_aside = sifted.set_aside;
  // Hidden tests must not help to choose the change that they judge.
  std::vector<std::string> scratch;
  if (baseline.hidden.empty()) {
    ASSIGN_OR_RETURN(
        scratch, FindScratch({baseline.hidden.tree(), baseline.prepared, state.steps},
                             baseline.tests.run, baseline.protection, state.change, state.journal));
  }
  for (const std::string& path : scratch) {
    sifted.kept.erase(path);
    state.change.erase(path);
  }
  ASSIGN_OR_RETURN(state.candidate, state.journal.AddCandidate(
                                        state.offer, baseline.hidden.plain_source(), sifted.kept));
  if (!state.change.empty()) return absl::OkStatus();
  return state.Reject(v1::VERDICT_TAMPERED, "Every edit was to a protected path.");
}

}  // namespace fixrunner::orchestrator
