#include "api/sides/folder_base.h"

#include <algorithm>
#include <map>
#include <set>

#include "absl/strings/str_cat.h"
#include "api/sides/base_choice.h"
#include "api/sides/work_tree.h"
#include "common/status.h"
#include "common/text.h"

namespace fixrunner {
namespace {

namespace fs = std::filesystem;

// Gathers how a commit, with its submodules, differs from a folder's files.
class Comparison {
 public:
  // `paths` must outlive it.
  explicit Comparison(const std::vector<std::string>& paths) : paths_(paths) {}

  absl::StatusOr<FolderBase> With(const WorkTree& tree, const std::string& commit) && {
    RETURN_IF_ERROR(Add(tree, "", commit));
    for (const std::string& path : paths_) {
      if (in_commit_.contains(path)) continue;
      v1::FileChunk& added = *base_.given.add_files();
      added.set_path(path);
      added.set_kind(v1::FILE_KIND_DELETED);
    }
    return std::move(base_);
  }

 private:
  absl::Status Add(const WorkTree& tree, const std::string& prefix, const std::string& commit) {
    ASSIGN_OR_RETURN(const CommitListing listing, tree.List(commit));
    for (const std::string& path : listing.files) in_commit_.insert(prefix + path);
    ASSIGN_OR_RETURN(std::vector<OldFile> files, tree.FilesThatDiffer(commit, room_));
    std::vector<std::string> filtered;
    for (OldFile& file : files) {
      const std::string path = prefix + file.chunk.path();
      // It is no part of the source, as in a sparse checkout, so neither side has it.
      if (!file.deleted && !std::ranges::binary_search(paths_, path)) continue;
      if (file.filtered) filtered.push_back(path);
      room_ -= std::min(room_, file.chunk.data().size());
      file.chunk.set_path(path);
      *base_.given.add_files() = std::move(file.chunk);
    }
    if (!filtered.empty()) {
      base_.warnings.push_back(absl::StrCat(
          "Git's filters are not run, so the base has ", Counted(std::ssize(filtered), "file"),
          " as git stores them, such as ", Quoted(filtered.front()), "."));
    }
    for (const auto& [path, id] : listing.submodules) {
      RETURN_IF_ERROR(AddSubmodule(tree.folder() / path, prefix + path, id));
    }
    return absl::OkStatus();
  }

  absl::Status AddSubmodule(const fs::path& folder, const std::string& path,
                            const std::string& commit) {
    std::error_code error;
    const bool is_there = fs::canonical(folder, error) == folder;
    // One that is not checked out is missing on both sides, and the listing has said so.
    if (is_there && fs::is_empty(folder, error)) return absl::OkStatus();
    if (!is_there || !fs::exists(folder / ".git", error)) {
      base_.warnings.push_back(absl::StrCat("The base lacks its submodule ", Quoted(path),
                                            ", which the folder no longer has."));
      return absl::OkStatus();
    }
    ASSIGN_OR_RETURN(const WorkTree tree, WorkTree::Open(folder));
    ASSIGN_OR_RETURN(const std::optional<NamedCommit> found, FindCommit(tree.Runner(), commit));
    if (!found) {
      return Invalid("the submodule ", Quoted(path),
                     " lacks the commit that it had before. Run `git -C ",
                     ShellQuoted(folder.native()), " fetch origin ", commit, "`");
    }
    return Add(tree, path + "/", commit);
  }

  const std::vector<std::string>& paths_;
  std::set<std::string> in_commit_;
  size_t room_ = kMaxChangeBytes;
  FolderBase base_;
};

// Where people keep their own keys, beside any placeholders that are committed.
bool MayHoldSecrets(const std::string& path) {
  const std::string name = fs::path(path).filename();
  const bool is_env =
      name.starts_with(".env.") && !name.ends_with(".example") && !name.ends_with(".sample");
  return is_env || name == ".env" || name == ".npmrc" || name == ".netrc" || name == ".pypirc";
}

// The base then has them as the folder does.
void LeaveOut(const std::set<std::string>& paths, FolderBase& base) {
  auto& files = *base.given.mutable_files();
  files.erase(
      std::remove_if(files.begin(), files.end(),
                     [&](const v1::FileChunk& file) { return paths.contains(file.path()); }),
      files.end());
}

}  // namespace

absl::StatusOr<FolderBase> FindFolderBase(const fs::path& folder,
                                          const std::vector<std::string>& paths,
                                          const std::string& wanted) {
  ASSIGN_OR_RETURN(const WorkTree tree, WorkTree::Open(folder));
  ASSIGN_OR_RETURN(const std::optional<NamedCommit> head, FindCommit(tree.Runner(), "HEAD"));
  if (!head) {
    return Invalid(
        "the repository has no commit to compare the folder with. Commit the state "
        "before the change, or give the change with --patch");
  }
  ASSIGN_OR_RETURN(FolderBase found, Comparison(paths).With(tree, head->id));
  // A change is stored and shown.
  std::set<std::string> secret;
  for (const v1::FileChunk& file : found.given.files()) {
    if (MayHoldSecrets(file.path())) secret.insert(file.path());
  }
  LeaveOut(secret, found);
  const bool uncommitted = !found.given.files().empty();
  const absl::StatusOr<NamedCommit> base = ChooseBase(tree.Runner(), *head, wanted, uncommitted);
  if (absl::IsNotFound(base.status())) return Invalid(base.status().message());
  RETURN_IF_ERROR(base.status());
  if (base->id != head->id) {
    ASSIGN_OR_RETURN(found, Comparison(paths).With(tree, base->id));
    LeaveOut(secret, found);
  } else if (wanted.empty() && uncommitted &&
             std::ranges::all_of(found.given.files(), [](const v1::FileChunk& file) {
               return file.kind() == v1::FILE_KIND_DELETED;
             })) {
    found.warnings.push_back(absl::StrCat("The change is only new files, such as ",
                                          Quoted(found.given.files(0).path()),
                                          ". To check the last commit too, give --base HEAD^."));
  }
  if (!secret.empty()) {
    found.warnings.push_back(absl::StrCat(Quoted(*secret.begin()),
                                          " may hold secrets, so what is not committed in such "
                                          "files is on both sides, and no part of the change."));
  }
  v1::Sides& names = *found.given.mutable_names();
  names.set_base(base->Label());
  names.set_head(absl::StrCat(uncommitted ? "uncommitted work on " : "", head->Label()));
  return found;
}

}  // namespace fixrunner
