#pragma once

#include <string>
#include <vector>

#include "orchestrator/ecosystems/protection.h"
#include "orchestrator/runs/installed_tree.h"
#include "orchestrator/runs/journal.h"

namespace fixrunner::orchestrator {

// The new files of a model's or an agent's change that it can do without: nothing names them, and
// without them the tests and the build do as well. It warns of them. Any other engine's change has
// none, nor has one that mends no test. `before` is how the source's tests stand.
absl::StatusOr<std::vector<std::string>> FindScratch(const InstalledTree& source,
                                                     const TestRun& before,
                                                     const Protection& protection,
                                                     const Change& change, Journal& journal);

}  // namespace fixrunner::orchestrator
