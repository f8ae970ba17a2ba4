#pragma once

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "orchestrator/patches/file_diff.h"

namespace fixrunner::orchestrator {

// Finds the files' diffs among whatever text surrounds them. Blank text has none.
// FAILED_PRECONDITION: it is not a unified diff.
absl::StatusOr<ParsedDiff> ParseDiff(absl::string_view text);

}  // namespace fixrunner::orchestrator
