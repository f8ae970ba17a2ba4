#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "orchestrator/trees/tree.h"

namespace fixrunner::orchestrator {

// The path without `.` parts. INVALID_ARGUMENT: it lies outside the tree, or in .git.
absl::StatusOr<std::string> SafePatchPath(absl::string_view written);

// A tree while a patch is applied to it. A patch may make a file where it deletes a folder only
// later, so most rules are checked at the end.
class Draft {
 public:
  // `base` must outlive this.
  explicit Draft(const Tree& base) : base_(base), tree_(base) {}

  // Null if there is none.
  const File* Find(absl::string_view path) const { return FindFile(tree_, path); }
  // As it was at the last BeginCommit, which is what git's copies start from.
  const File* FindAtCommitStart(const std::string& path) const;
  void BeginCommit() { at_commit_start_.clear(); }

  // No value deletes it.
  void Set(const std::string& path, std::optional<File> file);

  // INVALID_ARGUMENT: a parent of the path is a symlink.
  absl::Status CheckNotBehindSymlink(absl::string_view path) const;

  // INVALID_ARGUMENT: a file lies behind a symlink, or a symlink leaves the tree.
  // FAILED_PRECONDITION: a path is both a file and a folder.
  absl::StatusOr<Change> Finish() const;

 private:
  absl::Status CheckFits(const std::string& path, const File& file) const;

  const Tree& base_;
  Tree tree_;
  Change at_commit_start_;  // Only the paths that were set since.
};

}  // namespace fixrunner::orchestrator
