#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "absl/time/time.h"
#include "orchestrator/ecosystems/control_planting.h"
#include "orchestrator/runs/test_execution.h"

namespace fixrunner::orchestrator {

// The unpatched side of recent confirming rounds. No patch is part of it, so the next few samples
// of the task take it as their own. Safe to use from any thread.
class SharedRounds {
 public:
  // So that one chance result, or one from before the tests began to pass, decides few verdicts.
  static constexpr int kMaxSamples = 10;
  static constexpr absl::Duration kLeastLife = absl::Minutes(1);

  struct Unpatched {
    TestOutcome outcome;
    // Its controls' own names. Each sample plants the same ones under new names.
    std::vector<std::string> controls;
  };

  // One that had this number, and controls in the same files. Its outcome is marked as cached.
  std::optional<Unpatched> Take(int round, const PlantedControls& planted, absl::Time now);
  // It is kept whatever its tests did, since a choice by results would change the odds.
  void Offer(int round, const PlantedControls& planted, const TestOutcome& outcome, absl::Time now);

 private:
  struct Entry {
    Unpatched unpatched;
    absl::Time expiry;
    int samples = 1;
  };

  std::mutex mutex_;
  std::map<std::string, Entry> entries_;  // Guarded by mutex_.
};

}  // namespace fixrunner::orchestrator
