#pragma once

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "fixrunner/stored/task.pb.h"
#include "orchestrator/trees/tree.h"

namespace fixrunner::orchestrator {

// Gives a task whose `swebench` is set what its request leaves out: the row's toolchain, date,
// commands and test files. What is not known of its repository is left to detection.
absl::Status SetUpSwebenchRow(stored::Task& task, const Tree& source, absl::string_view test_patch,
                              absl::string_view reference_fix);

// Whether the task is a row whose install is known to read none of the changed files.
bool LeavesRowInstallAlone(const stored::Task& task, const Change& change);

}  // namespace fixrunner::orchestrator
