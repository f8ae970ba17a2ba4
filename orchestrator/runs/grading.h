#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "orchestrator/runs/key_locks.h"
#include "orchestrator/runs/test_execution.h"

namespace fixrunner::orchestrator {

// The first test run of a source, for the runs that would all repeat it.
struct SharedBaseline {
  KeyLocks lock;
  // Guarded by the key "". It has no workspace.
  std::optional<TestOutcome> outcome;
};

// What an evaluation adds to a run.
struct Grading {
  // A diff that adds the hidden tests. Empty: there are none.
  std::string test_patch;
  std::vector<std::string> must_still_pass;
  // May be null.
  std::shared_ptr<SharedBaseline> baseline;
};

}  // namespace fixrunner::orchestrator
