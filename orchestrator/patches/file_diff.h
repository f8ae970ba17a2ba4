#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "fixrunner/v1/workspace.pb.h"

// A parsed diff. Its views point into the diff's text.

namespace fixrunner::orchestrator {

inline constexpr absl::string_view kByteOrderMark = "\xEF\xBB\xBF";

struct HunkLine {
  enum Role : char { kContext = ' ', kRemoved = '-', kAdded = '+' };
  Role role;
  // Without the LF, but with a CR before it.
  absl::string_view text;
  bool has_newline = true;
};

struct Hunk {
  absl::string_view header;
  // Where the header says that the old lines begin, from 0.
  std::optional<int64_t> hint;
  // The header's counts are those of `lines`.
  bool counts_agree = false;
  std::vector<HunkLine> lines;
  // How many of the last lines were blank in the diff, and so may only be spacing after the hunk.
  size_t doubtful_blanks = 0;
};

struct BinaryHunk {
  bool is_delta = false;
  uint64_t inflated_size = 0;
  std::vector<absl::string_view> lines;
};

struct FileDiff {
  enum class Action { kModify, kCreate, kDelete, kRename, kCopy };
  Action action = Action::kModify;
  // As written, with any prefix such as `a/`, except in a rename or copy. Either may be empty.
  std::string old_name;
  std::string new_name;
  // The kind that the diff gives the file, and the kind that it takes it to have.
  std::optional<v1::FileKind> new_kind;
  std::optional<v1::FileKind> old_kind;
  // Git's id of the old content, perhaps shortened or empty.
  absl::string_view old_blob;
  std::vector<Hunk> hunks;
  std::optional<BinaryHunk> binary;
  // Not empty: why the entry holds nothing that could be applied.
  absl::string_view skip_reason;
  // It is the first file of a mail, or of a commit in a log.
  bool starts_commit = false;
};

struct ParsedDiff {
  std::vector<FileDiff> files;
  std::vector<std::string> warnings;
};

// Finds the files' diffs among whatever text surrounds them. Blank text has none.
// FAILED_PRECONDITION: it is not a unified diff.
absl::StatusOr<ParsedDiff> ParseDiff(absl::string_view text);

// The hunks may come in any order and share context. Every byte that they do not replace is kept.
// FAILED_PRECONDITION names the hunk that has no one place.
absl::StatusOr<std::string> ApplyHunks(absl::string_view content, absl::Span<const Hunk> hunks);

}  // namespace fixrunner::orchestrator
