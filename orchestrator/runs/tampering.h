#pragma once

#include <functional>
#include <set>
#include <string>

#include "orchestrator/runs/steps.h"

namespace fixrunner::orchestrator {

// The install and the tests of patched code.
struct WatchedRun {
  const v1::RunRequest& request;
  // The patch is `change` to `tree`, and leaves its protected files as they are.
  const Tree& tree;
  const Change& change;
  std::function<bool(absl::string_view path)> is_protected;
  // The paths that are written to without the patch too.
  const std::set<std::string>& excused;
  const Installation& installation;
  const TestOutcome& tests;
  const TestOutcome& unpatched;
  std::function<absl::StatusOr<TestOutcome>(const Change& files)> test_unpatched_with;
};

// A message if it changed a protected file that is not the tests' own output, and else nothing.
absl::StatusOr<std::string> DescribeTampering(const WatchedRun& run);

}  // namespace fixrunner::orchestrator
