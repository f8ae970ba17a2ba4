#include "orchestrator/patches/apply.h"

#include <algorithm>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "common/status.h"
#include "common/text.h"
#include "orchestrator/patches/draft.h"
#include "orchestrator/patches/file_diff.h"
#include "orchestrator/patches/git_binary.h"
#include "orchestrator/patches/target.h"

namespace fixrunner::orchestrator {
namespace {

using Action = FileDiff::Action;

// For all binary hunks together. A few bytes of one can stand for gigabytes.
constexpr uint64_t kMaxBinaryBytes = uint64_t{256} << 20;

absl::Status WritesThroughSymlink() {
  return Invalid("it is a symlink; change the file that it points to");
}

bool HasContent(const FileDiff& diff) { return diff.binary || !diff.hunks.empty(); }

class DiffApplier {
 public:
  explicit DiffApplier(Draft& draft) : draft_(draft) {}

  // A failure leaves the draft as it was.
  absl::Status Apply(const FileDiff& diff, const Target& target) {
    if (target.action == Action::kModify && !HasContent(diff) && !diff.new_kind) {
      return FailedPrecondition("the patch names this file, but has no hunk for it");
    }
    ASSIGN_OR_RETURN(const File old, FileBefore(target));
    if (target.action == Action::kDelete) return Delete(diff, target.from, old);
    if (old.kind() == v1::FILE_KIND_SYMLINK && HasContent(diff) && diff.old_kind != old.kind()) {
      return WritesThroughSymlink();
    }
    const bool stays = target.action == Action::kModify ||
                       (target.action == Action::kRename && target.to == target.from);
    if (!stays && draft_.Find(target.to) != nullptr) {
      return FailedPrecondition("the patch makes ", Quoted(target.to), ", which exists already");
    }
    ASSIGN_OR_RETURN(File patched, Patched(diff, old));
    if (target.action == Action::kRename) draft_.Set(target.from, std::nullopt);
    draft_.Set(target.to, std::move(patched));
    return absl::OkStatus();
  }

 private:
  absl::StatusOr<File> FileBefore(const Target& target) const {
    if (target.action == Action::kCreate) return File("");
    const File* file = target.action == Action::kCopy ? draft_.FindAtCommitStart(target.from)
                                                      : draft_.Find(target.from);
    if (file != nullptr) return *file;
    RETURN_IF_ERROR(draft_.CheckNotBehindSymlink(target.from));
    return FailedPrecondition("the repository has no such file");
  }

  absl::Status Delete(const FileDiff& diff, const std::string& path, const File& old) {
    ASSIGN_OR_RETURN(const File rest, Patched(diff, old));
    if (HasContent(diff) && !absl::StripPrefix(rest.content(), kByteOrderMark).empty()) {
      return FailedPrecondition(
          "the patch deletes this file, but hunk 1 does not hold all of its lines");
    }
    draft_.Set(path, std::nullopt);
    return absl::OkStatus();
  }

  absl::StatusOr<File> Patched(const FileDiff& diff, const File& old) {
    const v1::FileKind kind = diff.new_kind.value_or(old.kind());
    if (!HasContent(diff)) return File(old.content(), kind, std::make_shared<File>(old));
    ASSIGN_OR_RETURN(std::string content, diff.binary ? PatchedBinary(diff, old.content())
                                                      : ApplyHunks(old.content(), diff.hunks));
    return File(std::move(content), kind);
  }

  // A binary hunk has no context, so the id of the old content stands in for it.
  absl::StatusOr<std::string> PatchedBinary(const FileDiff& diff, absl::string_view old) {
    if (diff.action != Action::kCreate && !absl::StartsWith(BlobId(old), diff.old_blob)) {
      return FailedPrecondition("the binary patch is for another version of this file");
    }
    ASSIGN_OR_RETURN(std::string content, ApplyBinaryHunk(old, *diff.binary, binary_bytes_left_));
    binary_bytes_left_ -= std::max<uint64_t>(content.size(), diff.binary->inflated_size);
    return content;
  }

  Draft& draft_;
  uint64_t binary_bytes_left_ = kMaxBinaryBytes;
};

Hunk Reversed(Hunk hunk) {
  for (HunkLine& line : hunk.lines) {
    if (line.role == HunkLine::kContext) continue;
    line.role = line.role == HunkLine::kAdded ? HunkLine::kRemoved : HunkLine::kAdded;
  }
  return hunk;
}

// Drops the hunks whose added lines the file has already, as when tests inside it were added
// beforehand. False if there are none.
bool DropHunksThatAreIn(const File* file, FileDiff& diff) {
  constexpr size_t kMaxHunks = 100;
  if (file == nullptr || diff.action != Action::kModify || diff.hunks.size() > kMaxHunks)
    return false;
  return std::erase_if(diff.hunks, [&](const Hunk& hunk) {
           return std::ranges::count(hunk.lines, HunkLine::kAdded, &HunkLine::role) > 0 &&
                  !ApplyHunks(file->content(), {&hunk, 1}).ok() &&
                  ApplyHunks(file->content(), {Reversed(hunk)}).ok();
         }) > 0;
}

}  // namespace

absl::StatusOr<AppliedPatch> ApplyDiff(const Tree& tree, absl::string_view diff,
                                       const IsProtected& is_protected) {
  ASSIGN_OR_RETURN(ParsedDiff parsed, ParseDiff(diff));
  // First, so that a hunk which does not apply cannot hide an unsafe path after it.
  for (const FileDiff& file : parsed.files) RETURN_IF_ERROR(CheckNames(file));
  Draft draft(tree);
  DiffApplier applier(draft);
  AppliedPatch applied{.warnings = std::move(parsed.warnings)};
  absl::Status first_passed_over;
  for (FileDiff& file : parsed.files) {
    if (file.starts_commit) draft.BeginCommit();
    ASSIGN_OR_RETURN(const Target target, FindTarget(file, draft));
    if (!file.skip_reason.empty()) {
      applied.warnings.push_back(
          absl::StrCat(Quoted(target.to), " was left as it is: ", file.skip_reason));
      continue;
    }
    const absl::Status status = applier.Apply(file, target);
    if (status.ok()) continue;
    const absl::Status failure = WithContext(status, Quoted(target.from));
    if (!is_protected || !absl::IsFailedPrecondition(status)) return failure;
    first_passed_over.Update(failure);
    if (is_protected(target.from) && is_protected(target.to)) {
      if (std::ranges::count(applied.set_aside, target.to) == 0)
        applied.set_aside.push_back(target.to);
    } else if (DropHunksThatAreIn(draft.Find(target.from), file) &&
               (file.hunks.empty() || applier.Apply(file, target).ok())) {
      applied.warnings.push_back(
          absl::StrCat(Quoted(target.to), " already had lines that the patch adds to it"));
    } else {
      return failure;
    }
  }
  ASSIGN_OR_RETURN(applied.change, draft.Finish());
  if (applied.change.empty()) RETURN_IF_ERROR(first_passed_over);
  return applied;
}

absl::StatusOr<AppliedPatch> ApplyGiven(const v1::RunRequest& request, const Tree& source,
                                        const IsProtected& is_protected) {
  if (request.has_patch()) return ApplyDiff(source, request.patch(), is_protected);
  ASSIGN_OR_RETURN(Change change, ApplyEdits(source, request.edits()));
  return AppliedPatch{std::move(change)};
}

absl::StatusOr<Change> ApplyEdits(const Tree& tree,
                                  const google::protobuf::RepeatedPtrField<v1::Edit>& edits) {
  Draft draft(tree);
  for (const v1::Edit& edit : edits) {
    ASSIGN_OR_RETURN(const std::string path, SafePatchPath(edit.path()));
    const File* old = draft.Find(path);
    const v1::FileKind kind = old == nullptr ? v1::FILE_KIND_REGULAR : old->kind();
    if (kind == v1::FILE_KIND_SYMLINK) return WithContext(WritesThroughSymlink(), Quoted(path));
    draft.Set(path, File(edit.content(), kind));
  }
  return draft.Finish();
}

}  // namespace fixrunner::orchestrator
