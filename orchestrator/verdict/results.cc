#include "orchestrator/verdict/results.h"

#include <algorithm>

namespace fixrunner::orchestrator {

bool HasFailure(const TestReport& report) {
  return std::ranges::any_of(report.tests,
                             [](const auto& test) { return test.status() == kFailed; });
}

bool HasNoReport(const TestRun& run) { return run.report.tests.empty() && !run.report.expected; }

bool IsAccountedFor(const TestRun& run) {
  if (run.exit.outcome() != v1::OUTCOME_EXITED) return false;
  if (run.exit.code() == 0) return run.report.complete || !run.report.expected;
  return run.report.complete &&
         (run.had_controls || HasFailure(run.report) || run.report.unselected_failures > 0);
}

void AddUnsteady(const std::vector<TestRun>& runs, Ids& flaky) {
  absl::flat_hash_map<absl::string_view, bool> passed_at_first;
  for (const TestRun& run : runs) {
    for (const v1::TestResult& test : run.report.tests) {
      const bool passed = test.status() == kPassed;
      if (passed_at_first.emplace(test.id(), passed).first->second != passed) {
        flaky.insert(test.id());
      }
    }
  }
}

void AddPassesOnRetry(const std::vector<TestRun>& runs, Ids& flaky) {
  for (const TestRun& run : runs) {
    for (const v1::TestResult& test : run.report.tests) {
      if (test.retried() && test.status() == kPassed) flaky.insert(test.id());
    }
  }
}

void AddComingAndGoing(const std::vector<TestRun>& runs, Ids& flaky) {
  const TestReport& first = runs.front().report;
  const Results known(first);
  for (size_t i = 1; i < runs.size(); ++i) {
    const TestReport& later = runs[i].report;
    const auto is_new = [&](const auto& test) {
      return test.status() != kFailed && known.Of(test.id()) == kAbsent;
    };
    if (runs[i].partial || !later.complete || std::ranges::none_of(later.tests, is_new)) continue;
    const Results again(later);
    for (const v1::TestResult& test : first.tests) {
      if (again.Of(test.id()) == kAbsent) flaky.insert(test.id());
    }
  }
}

}  // namespace fixrunner::orchestrator
