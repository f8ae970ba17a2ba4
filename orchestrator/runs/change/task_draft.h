#pragma once

#include "fixrunner/v1/project.pb.h"
#include "orchestrator/store/run_store.h"
#include "orchestrator/trees/tree.h"

namespace fixrunner::orchestrator {

// Splits a check's change as the check would before any test has run. The base with the draft's
// test patch is the tree that the check calls "without its source edits".
v1::TaskDraft DraftOfChange(const Task& task, const Tree& base, const Tree& head);

}  // namespace fixrunner::orchestrator
