#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "orchestrator/patches/draft.h"
#include "orchestrator/patches/file_diff.h"

namespace fixrunner::orchestrator {

// What one file's diff does, and to which paths. They differ only in a rename or copy.
struct Target {
  FileDiff::Action action;
  std::string from;
  std::string to;
};

// INVALID_ARGUMENT: one of the diff's names is unsafe.
absl::Status CheckNames(const FileDiff& diff);

// Works out whether the names have prefixes, from their form and from the files that exist.
absl::StatusOr<Target> FindTarget(const FileDiff& diff, const Draft& draft);

}  // namespace fixrunner::orchestrator
