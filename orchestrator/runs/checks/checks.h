#pragma once

#include <string>
#include <vector>

#include "orchestrator/runs/baseline.h"

namespace fixrunner::orchestrator {

// What the checks have found out about one candidate so far.
struct Verification {
  // No later check is made.
  absl::Status Reject(v1::Verdict verdict, std::string message) {
    conclusion.verdict = verdict;
    conclusion.message = std::move(message);
    return absl::OkStatus();
  }

  const Baseline& baseline;
  const Offer& offer;
  Steps& steps;
  Journal& journal;
  // It has no verdict until a check rejects the candidate, or JudgeAndConfirm accepts it.
  Conclusion conclusion;

  // From SetAside on. `change` makes the candidate of the source with its hidden tests.
  Candidate candidate;
  Change change;
  std::vector<std::string> set_aside;
  // Those that an engine may know of.
  std::vector<std::string> openly_set_aside;
  // From Reinstall on.
  v1::Attempt attempt;
  PreparedTree prepared;
  // From RunTests on. `build` is null unless it was started early.
  std::optional<TestOutcome> tests;
  StepPtr<v1::CommandResult> build;
  // The last one that ran.
  v1::CommandResult command;
};

// An error is a fault of ours, never of the candidate.
using Check = absl::Status(Verification& state);

// Each is in the file of its name.
Check SetAside, Reinstall, TryTargetsFirst, RunTests, KeepTestsIntact, JudgeAndConfirm, ReviewHunks,
    Build;
inline constexpr Check* kChecks[] = {SetAside,        Reinstall,       TryTargetsFirst, RunTests,
                                     KeepTestsIntact, JudgeAndConfirm, ReviewHunks,     Build};

}  // namespace fixrunner::orchestrator
