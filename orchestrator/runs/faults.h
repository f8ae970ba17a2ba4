#pragma once

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "orchestrator/verdict/wording.h"

namespace fixrunner::orchestrator {

// An error if the command's end says nothing about the code. Only a patch can be blamed for
// hitting a limit.
inline absl::Status CheckForFault(absl::string_view step, const v1::Exit& exit, bool patched) {
  const bool hit_limit = exit.outcome() == v1::OUTCOME_MEMORY_LIMIT ||
                         exit.outcome() == v1::OUTCOME_PROCESS_LIMIT ||
                         exit.outcome() == v1::OUTCOME_DISK_LIMIT;
  if (exit.outcome() != v1::OUTCOME_NOT_STARTED && (!hit_limit || patched)) return absl::OkStatus();
  return absl::FailedPreconditionError(absl::StrCat("The ", step, " command ", DescribeExit(exit)));
}

}  // namespace fixrunner::orchestrator
