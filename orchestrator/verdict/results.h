#pragma once

#include <set>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/match.h"
#include "orchestrator/verdict/judge.h"

// What the judges of a patch and of a whole change both ask of test runs.

namespace fixrunner::orchestrator {

using TestStatus = v1::TestResult::Status;
inline constexpr TestStatus kAbsent = v1::TestResult::STATUS_UNSPECIFIED;
inline constexpr TestStatus kPassed = v1::TestResult::STATUS_PASSED;
inline constexpr TestStatus kFailed = v1::TestResult::STATUS_FAILED;

// So many failures without the patch, and none with it, are not put down to luck.
inline constexpr int kFailuresThatDecide = 5;

using Ids = std::set<absl::string_view>;

// A report's results by id. The report must outlive it.
class Results {
 public:
  explicit Results(const TestReport& report) {
    for (const v1::TestResult& test : report.tests) {
      by_id_.emplace(test.id(), test.status());
      if (test.status() == kPassed) passed_.insert(test.id());
    }
  }

  TestStatus Of(absl::string_view id) const {
    const auto found = by_id_.find(id);
    return found == by_id_.end() ? kAbsent : found->second;
  }

  bool AnyPassed(absl::string_view prefix) const {
    const auto first = passed_.lower_bound(prefix);
    return first != passed_.end() && absl::StartsWith(*first, prefix);
  }

 private:
  absl::flat_hash_map<absl::string_view, TestStatus> by_id_;
  Ids passed_;
};

bool HasFailure(const TestReport& report);

// No framework that gives per-test results was involved.
bool HasNoReport(const TestRun& run);

// The command ran to its end, and if it failed, the report says why.
bool IsAccountedFor(const TestRun& run);

// These add to `flaky`, whose ids then lie in `runs`.
// A test that a later run lacks is no sign of flakiness: a failing control may have cut it off.
void AddUnsteady(const std::vector<TestRun>& runs, Ids& flaky);
void AddPassesOnRetry(const std::vector<TestRun>& runs, Ids& flaky);
// Only for the baseline, where the patch has no say: tests that are made at random, and groups
// that fail now and then, come and go between runs.
void AddComingAndGoing(const std::vector<TestRun>& runs, Ids& flaky);

}  // namespace fixrunner::orchestrator
