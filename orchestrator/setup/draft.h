#pragma once

#include <string>

#include "orchestrator/store/run_store.h"
#include "orchestrator/trees/tree.h"

namespace fixrunner::orchestrator {

// The text of a fixrunner.toml that spells out how the task is run. `chosen` has the values that a
// model chose, and all others come from the source.
std::string DraftProjectFile(const Task& task, const Tree& source, const v1::RunRequest& chosen);

}  // namespace fixrunner::orchestrator
