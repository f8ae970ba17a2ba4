#pragma once

#include <string>
#include <vector>

#include "orchestrator/store/run_store.h"
#include "orchestrator/trees/tree.h"

namespace fixrunner::orchestrator {

// Gives the task's request the directory and the commands that it leaves out, from its source, and
// makes its paths start at the source's root. The request's patch and `diffs` say which of several
// projects is meant. INVALID_ARGUMENT says what is missing, and how to give it.
absl::Status CompleteFromSource(Task& task, const Tree& source,
                                const std::vector<absl::string_view>& diffs);

// The same, but with the fixture's commands.
absl::Status CompleteFromCommands(Task& task, const Tree& source, const v1::Commands& known);

}  // namespace fixrunner::orchestrator
