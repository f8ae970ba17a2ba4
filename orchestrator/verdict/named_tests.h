#pragma once

#include <initializer_list>
#include <set>
#include <string>
#include <vector>

#include "orchestrator/verdict/judge.h"

// From the names that requests and benchmarks give tests, to the tests' ids: see TestNames.

namespace fixrunner::orchestrator {

using WholeIds = std::set<std::string, std::less<>>;

// The ids that `names` stand for in these reports. A name of no test stands for itself.
WholeIds Resolve(const std::vector<std::string>& names,
                 std::initializer_list<const TestReport*> reports);

struct ListedTests {
  WholeIds targets;
  WholeIds must_still_pass;
  // See Judgement::unknown_names.
  std::vector<std::string> unknown_names;
};

// Resolves both lists in the first run of each tree. Published lists lose what the benchmark's own
// fix may not meet: see Observations::lists_are_published.
ListedTests ResolveLists(const Observations& seen);

}  // namespace fixrunner::orchestrator
