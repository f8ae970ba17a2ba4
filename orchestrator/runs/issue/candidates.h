#pragma once

#include <functional>

#include "orchestrator/runs/baseline.h"

namespace fixrunner::orchestrator {

// How a fix does on the candidates' reproducing tests.
struct CandidateScore {
  int own_tests = 0;
  int other_tests = 0;
  int other_tests_passed = 0;
};

// Each gets the journal of one candidate.
using CandidateWork = std::function<absl::StatusOr<Conclusion>(Journal&)>;
using CandidateScoring = std::function<absl::StatusOr<CandidateScore>(Journal&)>;

// Does the work once for each of the request's candidates, side by side. Once all have ended, it
// scores those that are fixed, and gives the best one's conclusion. A single candidate works in the
// run's own journal. The fault of one engine is only that candidate's, unless the run can begin
// again or none is left.
absl::StatusOr<Conclusion> BestOfCandidates(const Baseline& baseline, const Steps& steps,
                                            Journal& journal, const CandidateWork& work,
                                            const CandidateScoring& score = {});

}  // namespace fixrunner::orchestrator
