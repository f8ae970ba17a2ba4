#pragma once

#include <string>
#include <vector>

#include "orchestrator/engines/engine.h"
#include "orchestrator/store/run_store.h"

namespace fixrunner {

// The last that a trial saw of the code on it.
struct Sighting {
  std::vector<v1::TestResult> tests;
  v1::CommandResult command;
};

// A conclusion, as an engine is told it.
Setback SetbackOf(const Conclusion& conclusion, const Sighting& sighting);

}  // namespace fixrunner
