#pragma once

#include <map>
#include <string>
#include <vector>

#include "fixrunner/v1/run.pb.h"

namespace fixrunner::orchestrator {

// What the test frameworks said in one execution of the test command.
struct TestReport {
  // Ids are unique.
  std::vector<v1::TestResult> tests;
  // The failed `tests` that stand for a whole group, such as a file that does not load, a package
  // that does not compile or a suite whose hook throws. Such an entry is gone once the group is
  // mended. Each maps to the prefix that the ids of its group's tests have.
  std::map<std::string, std::string> failed_groups;
  // A framework that gives per-test results was started, so a report without any proves nothing.
  bool expected = false;
  // Each framework that started also reported its end, and all that it wrote could be read.
  bool complete = false;
  // Of an execution that was asked for some of the tests: how many others ran and failed, and the
  // files and ids that no test answered to.
  int unselected_failures = 0;
  std::vector<std::string> unmatched;
};

}  // namespace fixrunner::orchestrator
