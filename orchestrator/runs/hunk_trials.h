#pragma once

#include "orchestrator/runs/journal.h"
#include "orchestrator/runs/steps.h"

namespace fixrunner::orchestrator {

// A change whose tests have been run and judged.
struct TestedChange {
  // The two differ in the source edits alone.
  const Tree& before;
  const Tree& after;
  // These three are of `after`.
  Steps& steps;
  const PreparedTree& prepared;
  const TestOutcome& tests;
};

// Undoes up to `limit` hunks, and fills in the evidence's `hunks`. It reads `fixed` and `flaky`
// there, and adds its runs of the tests to the attempt.
absl::Status TryHunks(const TestedChange& change, int limit, Journal& journal, v1::Attempt& attempt,
                      v1::Evidence& evidence);

// Fills in the evidence's `suspicious`, from its `fixed`. It runs nothing.
void FindSuspicious(const TestedChange& change, v1::Evidence& evidence);

}  // namespace fixrunner::orchestrator
