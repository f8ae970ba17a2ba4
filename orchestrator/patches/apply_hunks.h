#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "orchestrator/patches/file_diff.h"

namespace fixrunner::orchestrator {

// The hunks may come in any order and share context. Every byte that they do not replace is kept.
// FAILED_PRECONDITION names the hunk that has no one place.
absl::StatusOr<std::string> ApplyHunks(absl::string_view content, absl::Span<const Hunk> hunks);

}  // namespace fixrunner::orchestrator
