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
// makes its paths start at the source's root. The task's change and `diffs` say which of several
// projects is meant. INVALID_ARGUMENT says what is missing, and how to give it.
// Returns the commands that count as given: one of the settings file that equals the detected one
// does not.
absl::StatusOr<v1::Commands> CompleteFromSource(Task& task, const Tree& source,
                                                const TaskDiffs& diffs);

// The commands of a check's head, for a task that was completed from its base. `given` is what
// that returned. Where head holds several projects, it is that of the base's test command.
v1::Commands CommandsOfHead(const Task& task, const v1::Commands& given, const Tree& head);

// Adds a sentence to the task's warning about its source.
void WarnOfSource(Task& task, absl::string_view sentence);

// As CompleteFromSource, but with the fixture's commands.
absl::Status CompleteFromCommands(Task& task, const Tree& source, const v1::Commands& known);

}  // namespace fixrunner::orchestrator
