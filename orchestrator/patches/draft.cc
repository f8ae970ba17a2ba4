#include "orchestrator/patches/draft.h"

#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "common/relative_path.h"
#include "common/status.h"
#include "common/text.h"
#include "orchestrator/trees/tree_paths.h"

namespace fixrunner::orchestrator {
namespace {

absl::Status Unsafe(absl::string_view path, absl::string_view reason) {
  return Invalid("the patch's path ", Quoted(path), " ", reason);
}

}  // namespace

absl::StatusOr<std::string> SafePatchPath(absl::string_view written) {
  const bool has_drive = written.size() > 2 && absl::ascii_isalpha(written[0]) &&
                         written[1] == ':' && (written[2] == '/' || written[2] == '\\');
  if (has_drive || absl::StartsWith(written, "/")) {
    return Unsafe(written, "is absolute, and so outside the repository");
  }
  // A backslash counts here, since the exported diff may be applied on Windows.
  for (const absl::string_view part : absl::StrSplit(written, absl::ByAnyChar("/\\"))) {
    if (part == "..") return Unsafe(written, "has `..`, which can lead outside the repository");
    if (absl::EqualsIgnoreCase(part, ".git")) return Unsafe(written, "leads into .git");
  }
  std::vector<absl::string_view> parts = absl::StrSplit(written, '/');
  std::erase(parts, ".");
  std::string path = absl::StrJoin(parts, "/");
  RETURN_IF_ERROR(CheckRelativePath(path));
  return path;
}

const File* Draft::FindAtCommitStart(const std::string& path) const {
  const auto earlier = at_commit_start_.find(path);
  return earlier != at_commit_start_.end() && earlier->second ? &*earlier->second : Find(path);
}

void Draft::Set(const std::string& path, std::optional<File> file) {
  if (const File* old = Find(path)) at_commit_start_.emplace(path, *old);
  if (file) {
    tree_.insert_or_assign(path, *std::move(file));
  } else {
    tree_.erase(path);
  }
}

absl::Status Draft::CheckNotBehindSymlink(absl::string_view path) const {
  const std::optional<std::string> above = FileAbove(tree_, path);
  if (!above || Find(*above)->kind() != v1::FILE_KIND_SYMLINK) return absl::OkStatus();
  return Unsafe(path, absl::StrCat("leads through the symlink ", Quoted(*above)));
}

absl::Status Draft::CheckFits(const std::string& path, const File& file) const {
  if (const std::optional<std::string> above = FileAbove(tree_, path)) {
    return FailedPrecondition(Quoted(path), " cannot be made: ", Quoted(*above), " is a file");
  }
  if (HasFolder(tree_, path)) {
    return FailedPrecondition(Quoted(path), " is a folder");
  }
  if (file.kind() == v1::FILE_KIND_SYMLINK && !IsSymlinkTarget(file.content())) {
    return FailedPrecondition("the symlink ", Quoted(path), " has no valid target");
  }
  return absl::OkStatus();
}

absl::StatusOr<Change> Draft::Finish() const {
  Change change = ChangeBetween(base_, tree_);
  for (const auto& [path, file] : change) {
    if (file) RETURN_IF_ERROR(CheckNotBehindSymlink(path));
  }
  // Links that the patch left alone count too, since they may lead through those that it changed.
  for (const auto& [path, file] : tree_) {
    if (file.kind() == v1::FILE_KIND_SYMLINK && SymlinkLeavesTree(tree_, path) &&
        (change.contains(path) || !SymlinkLeavesTree(base_, path))) {
      return Unsafe(path, "would be a symlink that points outside the repository");
    }
  }
  for (const auto& [path, file] : change) {
    if (file) RETURN_IF_ERROR(CheckFits(path, *file));
  }
  return change;
}

}  // namespace fixrunner::orchestrator
