#pragma once

#include "orchestrator/runs/journal.h"
#include "orchestrator/runs/steps.h"

namespace fixrunner::orchestrator {

// A tree whose tests have run once.
struct Tested {
  PreparedTree subject;
  TestRun run;
};

// Judges a candidate against the baseline and, while that could change the verdict, runs both again
// with control tests planted. The reruns are recorded as checks of `attempt`. `change` is what
// makes the candidate of the project's tree.
absl::StatusOr<Conclusion> JudgeAndConfirm(const Tested& baseline, const Tested& candidate,
                                           const Change& change,
                                           const std::vector<std::string>& must_still_pass,
                                           Steps& steps, Journal& journal, v1::Attempt& attempt);

}  // namespace fixrunner::orchestrator
