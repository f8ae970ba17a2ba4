#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "orchestrator/patches/file_diff.h"

namespace fixrunner::orchestrator {

// Finds where the hunks of one file belong. Lines match if they differ only in trailing space and
// line ends. The work for all hunks together is linear in their size and the file's.
class HunkFinder {
 public:
  // The lines have their line ends, and must outlive this.
  explicit HunkFinder(absl::Span<const absl::string_view> file);

  // The index at which `old_lines`, one or more, begin. A match at the hint wins. Otherwise exact
  // matches go before loose ones, and of several, one must be less than half as far from the hint
  // as any other; with `as_git`, the nearest exact one wins, and the later on a tie.
  // NOT_FOUND: no match. FAILED_PRECONDITION: no best match.
  absl::StatusOr<int64_t> Find(absl::Span<const HunkLine> old_lines, std::optional<int64_t> hint,
                               bool as_git);

 private:
  bool MatchesAt(int64_t start, absl::Span<const HunkLine> old_lines);
  bool IsExactAt(int64_t start, absl::Span<const HunkLine> old_lines) const;
  absl::StatusOr<std::vector<int64_t>> AllMatches(absl::Span<const HunkLine> old_lines);

  absl::Span<const absl::string_view> file_;
  // Where each trimmed line occurs. Built when a hint first misses.
  absl::flat_hash_map<absl::string_view, std::vector<int64_t>> places_;
  // How far the last hunk lay from its hint. The next is likely to lie as far.
  int64_t drift_ = 0;
  // How many more bytes may be compared.
  int64_t budget_;
};

}  // namespace fixrunner::orchestrator
