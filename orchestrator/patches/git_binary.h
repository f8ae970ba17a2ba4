#pragma once

#include <cstdint>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "orchestrator/patches/file_diff.h"

// What `git diff --binary` writes.

namespace fixrunner::orchestrator {

// Git's SHA-1 name for this content, in hex.
std::string BlobId(absl::string_view content);

// A `literal` hunk, with the empty line that ends it.
std::string FormatBinaryHunk(absl::string_view content);

// The new content. FAILED_PRECONDITION: the hunk is damaged, or gives more than `max_bytes`.
absl::StatusOr<std::string> ApplyBinaryHunk(absl::string_view content, const BinaryHunk& hunk,
                                            uint64_t max_bytes);

}  // namespace fixrunner::orchestrator
