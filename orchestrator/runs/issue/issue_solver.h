#pragma once

#include <memory>
#include <optional>
#include <string>

#include "orchestrator/runs/change/check_change.h"
#include "orchestrator/runs/issue/reproduction.h"
#include "orchestrator/runs/repair_loop.h"

namespace fixrunner::orchestrator {

// One candidate's way from a bug report to a fix: an engine writes tests, they are frozen, and a
// second engine repairs the source. What it is given must outlive it.
class IssueSolver {
 public:
  // The baseline has no hidden tests.
  IssueSolver(const Baseline& baseline, Steps& steps, const EngineFactory& make_engine,
              const Spending& spent);

  // Call once. After a restart it goes on from its last tests and its last fix.
  absl::StatusOr<Conclusion> Solve(Journal& journal);

  // Null unless its tests show the bug.
  const Reproduction* reproduction() const { return shows_bug_ ? reproduction_.get() : nullptr; }
  // For a solver that ended with a fix: how many of the other's reproducing tests that passes.
  absl::StatusOr<int> TryOn(const IssueSolver& other, int other_number, Journal& journal);
  bool RanOutOfBudget() const { return ran_out_; }
  // See Steps::kept.
  std::optional<Workspace>& kept() { return kept_; }

 private:
  EngineContext ContextFor(EnginePhase phase, Journal& journal);
  // Gives what the engine said, if it offered nothing in the end.
  absl::StatusOr<std::string> Reproduce(Journal& journal);
  absl::StatusOr<Standing> VerifyFix(const Offer& offer, Journal& journal);
  absl::Status Review(const Side& head, const TestRun& run, v1::Attempt& attempt,
                      Conclusion& conclusion, Journal& journal);
  absl::StatusOr<std::string> ProbeForReading(const Tree& fixed, v1::Attempt& attempt,
                                              Journal& journal) const;

  const Baseline& baseline_;
  Steps& steps_;
  const EngineFactory& make_engine_;
  const Spending spent_;
  Side base_;
  std::unique_ptr<Reproduction> reproduction_;
  bool shows_bug_ = false;
  bool ran_out_ = false;
  // These two are of the last fix that was tested. It is a change to the source without any tests.
  Change fix_;
  v1::Attempt attempt_;
  std::optional<Workspace> kept_;
};

}  // namespace fixrunner::orchestrator
