#pragma once

#include <string>
#include <vector>

#include "orchestrator/engines/engine.h"
#include "orchestrator/store/run_store.h"

namespace fixrunner::orchestrator {

// The last that a trial saw of the code on it.
struct LastOutput {
  std::vector<v1::TestResult> tests;
  v1::CommandResult command;
};

// A conclusion, as an engine is told it.
Feedback FeedbackOf(const Conclusion& conclusion, const LastOutput& last_output);

}  // namespace fixrunner::orchestrator
