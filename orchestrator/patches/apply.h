#pragma once

#include <functional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "fixrunner/v1/run.pb.h"
#include "orchestrator/trees/tree.h"

namespace fixrunner::orchestrator {

struct AppliedPatch {
  // Only the paths that really differ.
  Change change;
  // The entries that carried nothing to apply, such as `Binary files ... differ`.
  std::vector<std::string> warnings;
  // The protected paths whose entries did not apply.
  std::vector<std::string> set_aside;
};

using IsProtected = std::function<bool(absl::string_view path)>;

// Both apply all or nothing, and fail in two ways.
// INVALID_ARGUMENT: a path lies outside the tree, in .git or behind a symlink, or a symlink would
// point out of the tree.
// FAILED_PRECONDITION: it is not a diff, or does not apply. The message names the file and hunk.

// Takes unified diffs as git, models, mailers and editors write them. A blank one changes nothing.
// With `is_protected`, it passes over what does not apply but would make no difference: an entry
// for a protected path, and, beside other changes, a hunk that the file has already.
absl::StatusOr<AppliedPatch> ApplyDiff(const Tree& tree, absl::string_view diff,
                                       const IsProtected& is_protected = {});

// The request's patch, or else its edits.
absl::StatusOr<AppliedPatch> ApplyGiven(const v1::RunRequest& request, const Tree& source,
                                        const IsProtected& is_protected = {});

// A replaced file keeps its execute bit.
absl::StatusOr<Change> ApplyEdits(const Tree& tree,
                                  const google::protobuf::RepeatedPtrField<v1::Edit>& edits);

}  // namespace fixrunner::orchestrator
