#pragma once

#include <map>
#include <string>
#include <vector>

#include "fixrunner/v1/run.pb.h"
#include "orchestrator/trees/tree.h"

namespace fixrunner::orchestrator {

// Ids.
struct TestsOfFile {
  std::vector<std::string> fixed;
  std::vector<std::string> others;
};
using TestsByFile = std::map<std::string, TestsOfFile, std::less<>>;

// The first 50 added lines that seem to be there for the tests' sake. docs/hunks.md has the rules.
std::vector<v1::Evidence::Suspicion> SuspicionsOf(const Tree& before, const Tree& after,
                                                  const TestsByFile& tests);

}  // namespace fixrunner::orchestrator
