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

  absl::Status Apply(const FileDiff& diff, const Target& target) {
    if (target.action == Action::kModify && !HasContent(diff) && !diff.new_kind) {
      return FailedPrecondition("the patch names this file, but has no hunk for it");
    }
    ASSIGN_OR_RETURN(const File old, FileBefore(target));
    if (target.action == Action::kDelete) return Delete(diff, target.from, old);
    if (old.kind() == v1::FILE_KIND_SYMLINK && HasContent(diff) && diff.old_kind != old.kind()) {
      return WritesThroughSymlink();
    }
    if (target.action == Action::kRename) draft_.Set(target.from, std::nullopt);
    if (target.action != Action::kModify && draft_.Find(target.to) != nullptr) {
      return FailedPrecondition("the patch makes ", Quoted(target.to), ", which exists already");
    }
    ASSIGN_OR_RETURN(File patched, Patched(diff, old));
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

}  // namespace

absl::StatusOr<AppliedPatch> ApplyDiff(const Tree& tree, absl::string_view diff) {
  ASSIGN_OR_RETURN(ParsedDiff parsed, ParseDiff(diff));
  // First, so that a hunk which does not apply cannot hide an unsafe path after it.
  for (const FileDiff& file : parsed.files) RETURN_IF_ERROR(CheckNames(file));
  Draft draft(tree);
  DiffApplier applier(draft);
  for (const FileDiff& file : parsed.files) {
    if (file.starts_commit) draft.BeginCommit();
    ASSIGN_OR_RETURN(const Target target, FindTarget(file, draft));
    if (!file.skip_reason.empty()) {
      parsed.warnings.push_back(
          absl::StrCat(Quoted(target.to), " was left as it is: ", file.skip_reason));
    } else if (const absl::Status status = applier.Apply(file, target); !status.ok()) {
      return WithContext(status, Quoted(target.from));
    }
  }
  ASSIGN_OR_RETURN(Change change, draft.Finish());
  return AppliedPatch{std::move(change), std::move(parsed.warnings)};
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
