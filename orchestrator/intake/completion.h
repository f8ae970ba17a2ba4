#pragma once

#include "orchestrator/store/run_store.h"
#include "orchestrator/trees/tree.h"

namespace fixrunner::orchestrator {

// What an evaluation's task has besides its request. Either may be empty.
struct TaskDiffs {
  absl::string_view hidden_tests;
  absl::string_view reference_fix;
};

// Gives the task's request the directory and the commands that it leaves out, from its source, and
// makes its paths start at the source's root. The request's patch and `diffs` say which of several
// projects is meant. INVALID_ARGUMENT says what is missing, and how to give it.
// Returns the commands that count as given: one of the settings file that equals the detected one
// does not.
absl::StatusOr<v1::Commands> CompleteFromSource(Task& task, const Tree& source,
                                                const TaskDiffs& diffs);

// The same, but with the fixture's commands.
absl::Status CompleteFromCommands(Task& task, const Tree& source, const v1::Commands& known);

}  // namespace fixrunner::orchestrator
