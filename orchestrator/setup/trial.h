#pragma once

#include <string>

#include "fixrunner/v1/run.pb.h"
#include "orchestrator/trees/tree.h"

namespace fixrunner::orchestrator {

// What a run with no change shows of the settings that it had.
struct Trial {
  // The tests ran, though some may have failed, and nothing else stands in a run's way.
  bool works = false;
  // And so few failed that there is nothing to improve.
  bool is_clean = false;
  // Why it does not work, or else how the tests stand.
  std::string summary;
  // Of the step that failed, or else of the tests.
  std::string output;
};

// `run` has ended, and has its commands' output.
Trial WeighTrial(const v1::Run& run, const Tree& source);

}  // namespace fixrunner::orchestrator
