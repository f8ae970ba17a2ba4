#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "orchestrator/runs/baseline.h"
#include "orchestrator/runs/change/side.h"
#include "orchestrator/runs/issue/written_tests.h"
#include "orchestrator/verdict/results.h"

namespace fixrunner::orchestrator {

// The tests that an engine offered for a bug report, and how they stand on the unchanged source.
// Once it has been tried, its const methods are safe to call from any thread.
class Reproduction {
 public:
  // `base` is the baseline's source, made ready. Both must outlive it.
  Reproduction(const Baseline& baseline, const Side& base) : baseline_(baseline), base_(base) {}

  // Takes the offer's test edits, and runs them as an attempt. Call once.
  absl::Status Try(const Offer& offer, Journal& journal);

  // Why they do not show the bug. Empty if they do.
  const std::string& problem() const { return problem_; }
  // For the engine: that, or else the failures to repair.
  const Feedback& feedback() const { return feedback_; }
  // Its candidate is 0 if there was no test to run. Its verdict holds only with a problem.
  const Conclusion& conclusion() const { return conclusion_; }

  // The rest is for tests that show the bug.

  // The source with them.
  Side& side() const { return *side_; }
  const Protection& protection() const { return *protection_; }
  const WrittenTests& written() const { return *written_; }
  // Those that fail. One may stand for a file that does not load, or for the whole command.
  const std::vector<v1::TestResult>& failures() const { return failures_; }
  TestStatus StatusOf(const std::string& id, const TestRun& run) const;
  int CountWith(TestStatus status, const TestRun& run) const;

  // Tests that already fail are not the engine's job, and the output has them too.
  void LeaveOutOldFailures(Feedback& feedback) const;
  // A change to side(), less what it does to protected paths and, whatever is allowed, to the
  // tests.
  SiftedChange Sift(const Change& fix) const;
  // Runs them, and as little else as it can, on a tree that has them.
  absl::StatusOr<TestOutcome> RunOn(Tree tree) const;

 private:
  absl::StatusOr<std::string> Test(v1::Attempt& attempt, Journal& journal);
  void FindFailures();
  std::string WhyNoneFails() const;
  std::string FindRemovedTests() const;
  std::string FindWrongReason() const;
  absl::StatusOr<std::string> Confirm(v1::Attempt& attempt, Journal& journal);
  void Conclude(int attempt_number);

  const Baseline& baseline_;
  const Side& base_;
  Change tests_;
  std::vector<std::string> set_aside_;
  std::unique_ptr<Side> side_;
  std::optional<Protection> protection_;
  std::optional<WrittenTests> written_;
  std::vector<v1::TestResult> failures_;
  // As TestReport::failed_groups, of `failures_`.
  std::map<std::string, std::string> groups_;
  std::string problem_;
  Feedback feedback_;
  Conclusion conclusion_;
};

}  // namespace fixrunner::orchestrator
