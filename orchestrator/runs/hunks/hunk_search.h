#pragma once

#include <functional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "orchestrator/verdict/judge.h"

// Which tests to run without which hunks, as pure logic. docs/hunks.md describes it.

namespace fixrunner::orchestrator {

struct HunkTrial {
  // The hunks to undo, in rising order. There may be none.
  std::vector<size_t> undone;
  // Ids. Empty: all tests.
  std::vector<std::string> tests;
};

struct HunkSearch {
  size_t hunks = 0;
  // With every hunk in place.
  const TestRun& head;
  // For its `fixed` and `flaky`.
  const v1::Evidence& evidence;
  // Whether some of the tests cost less than all.
  bool can_select = false;
  // How likely a test is to need a hunk. 0: nothing says that it does.
  std::function<int(size_t hunk, const v1::TestResult& test)> nearness;
  // Such hunks are never undone together.
  std::function<bool(size_t, size_t)> may_mask;
  // Carries out trials that do not depend on each other, and hands over each one's run.
  using OnRun = std::function<void(const HunkTrial&, const TestRun&)>;
  std::function<absl::Status(const std::vector<HunkTrial>&, const OnRun&)> run;
};

// The `state` and `needed_by` of each hunk.
absl::StatusOr<std::vector<v1::Hunk>> SearchHunks(const HunkSearch& search);

}  // namespace fixrunner::orchestrator
