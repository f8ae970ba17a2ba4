#pragma once

#include "orchestrator/runs/baseline.h"

namespace fixrunner::orchestrator {

// How a run stands if it ends here, and what its engine is told if it does not.
struct Standing {
  Conclusion conclusion;
  Feedback feedback;
  // What in the failures suggests that they are for lack of a network. Mostly empty.
  std::string network_error;
};

// Adds what is meant for users alone, so call it once the feedback has been made. `command` is the
// last that ran.
Standing WithAdvice(Standing standing, const TestReport& report, const v1::CommandResult& command);
// Adds the paths to the evidence, which must be set, and to the message.
void NoteSetAside(const std::vector<std::string>& paths, Conclusion& conclusion);
// Records the warning that a run which ends so has earned, if any.
absl::StatusOr<Conclusion> EndAt(Standing standing, const Steps& steps, Journal& journal);

// Both record their attempts. An error is a fault of ours, never of the code that is tested.

// VERDICT_NOT_FIXED: there is something to repair.
absl::StatusOr<Standing> VerifyUnchanged(const Baseline& baseline, Steps& steps, Journal& journal);

// Stores the offer as a candidate, and makes each check in turn until one rejects it. Several
// calls may run at once.
absl::StatusOr<Standing> Verify(const Baseline& baseline, const Offer& offer, Steps& steps,
                                Journal& journal);

}  // namespace fixrunner::orchestrator
