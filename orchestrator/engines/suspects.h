#pragma once

#include <set>
#include <string>
#include <vector>

#include "orchestrator/engines/engine.h"

namespace fixrunner::orchestrator {

// A file that a failure points to.
struct Suspect {
  std::string path;
  // From 1. May be empty.
  std::set<int> lines;
};

// The files that the failures and the output name, in order of first mention, each followed by
// those that it seems to test.
std::vector<Suspect> FindSuspects(const Feedback& feedback, const EngineContext& context);

}  // namespace fixrunner::orchestrator
