#pragma once

#include <optional>
#include <string>

#include "orchestrator/runs/baseline.h"

namespace fixrunner::orchestrator {

// What became of the candidate that a conclusion is about.
struct TriedChange {
  // As the engine offered it, with nothing set aside.
  Change offered;
  // What `tests` ran on, as a change to the source with its hidden tests.
  Change tested;
  std::optional<TestOutcome> tests;
};

// Stores what SWE-bench's rule gives for the prediction of a run, whose task is one of its rows.
// The tests run once more only if SWE-bench would test another tree than the verdict did.
absl::Status GradeRow(const Baseline& baseline, const Conclusion& conclusion, Steps& steps,
                      RunStore& store, const std::string& run_id);

}  // namespace fixrunner::orchestrator
