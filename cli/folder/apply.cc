#include "cli/folder/apply.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <functional>
#include <optional>
#include <ranges>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "common/files.h"
#include "common/local_repository.h"
#include "common/relative_path.h"
#include "common/status.h"
#include "common/text.h"

namespace fixrunner::cli {
namespace {

namespace fs = std::filesystem;

absl::Status Conflict(const fs::path& path, absl::string_view problem) {
  return FailedPrecondition(Quoted(path.string()), " ", problem);
}

absl::Status CannotWrite(const fs::path& path) {
  return ErrnoError("cannot write " + Quoted(path.string()));
}

// The folder that holds `path`, reached without following a symlink.
absl::StatusOr<UniqueFd> OpenParent(int root, const fs::path& path) {
  constexpr int kFlags = O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC;
  UniqueFd folder(openat(root, ".", kFlags));
  fs::path reached;
  for (const fs::path& part : path.parent_path()) {
    reached /= part;
    const int next = openat(folder.get(), part.c_str(), kFlags);
    if (next < 0 && errno == ENOTDIR)
      return Conflict(reached, "is a file or symlink, not a folder");
    if (next < 0) return ErrnoError("cannot open " + Quoted(reached.string()));
    folder.Reset(next);
  }
  return folder;
}

std::optional<struct stat> Inspect(int root, const fs::path& path) {
  const absl::StatusOr<UniqueFd> parent = OpenParent(root, path);
  struct stat info{};
  if (parent.ok() &&
      fstatat(parent->get(), path.filename().c_str(), &info, AT_SYMLINK_NOFOLLOW) == 0) {
    return info;
  }
  return std::nullopt;
}

absl::Status CheckUnchanged(int root, const std::string& path, const Fingerprints& uploaded) {
  RETURN_IF_ERROR(CheckRelativePath(path));
  if (IsLeftOutOfSources(path) && !uploaded.contains(path))
    return Conflict(path, "is no part of a source");
  const std::optional<struct stat> now = Inspect(root, path);
  const auto before = uploaded.find(path);
  if (before == uploaded.end()) {
    // A folder in the way may yet go, with files that the change deletes.
    if (!now || S_ISDIR(now->st_mode)) return absl::OkStatus();
    return Conflict(path, "exists, but was not among the files that were tested");
  }
  Digest fingerprint;
  const auto add = [&](v1::FileKind kind, absl::string_view piece) {
    AddPiece(fingerprint, kind, piece);
    return true;
  };
  if (now && ReadPieces(root, path, add).ok() && fingerprint.Hex() == before->second) {
    return absl::OkStatus();
  }
  return Conflict(path, "has changed since the run began");
}

// Changes a folder by renames to and from a scratch folder inside it, and can undo each.
class Transaction {
 public:
  Transaction(int root, int scratch) : root_(root), scratch_(scratch) {}

  // Writes the file's new state as `name` in the scratch folder.
  absl::Status Stage(const v1::FileChunk& file, const std::string& name) const {
    if (file.kind() == v1::FILE_KIND_SYMLINK) {
      const bool made = symlinkat(file.data().c_str(), scratch_, name.c_str()) == 0;
      return made ? absl::OkStatus() : CannotWrite(file.path());
    }
    const bool executable = file.kind() == v1::FILE_KIND_EXECUTABLE;
    const UniqueFd fd(openat(scratch_, name.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                             executable ? 0777 : 0666));
    if (!fd.valid()) return CannotWrite(file.path());
    RETURN_IF_ERROR(WriteAll(fd.get(), file.data()));
    const std::optional<struct stat> old = Inspect(root_, file.path());
    if (!old || !S_ISREG(old->st_mode)) return absl::OkStatus();

    mode_t mode = old->st_mode & 0777;
    if (executable != ((mode & S_IXUSR) != 0)) {
      mode = executable ? mode | S_IXUSR | (mode & 0444) >> 2 : mode & 0666;
    }
    // Only root may give a file away, and only root has to.
    const bool owned = geteuid() != 0 || fchown(fd.get(), old->st_uid, old->st_gid) == 0;
    return owned && fchmod(fd.get(), mode) == 0 ? absl::OkStatus() : CannotWrite(file.path());
  }

  absl::Status Remove(const fs::path& path) {
    const std::string name = absl::StrCat("old-", undo_.size());
    RETURN_IF_ERROR(MoveOut(path, name));
    undo_.emplace_back([=, this] { return MoveIn(name, path); });
    return absl::OkStatus();
  }

  void RemoveEmptyParents(const fs::path& path) {
    for (fs::path folder = path.parent_path(); !folder.empty(); folder = folder.parent_path()) {
      const std::optional<struct stat> info = Inspect(root_, folder);
      if (!info || !RemoveFolder(folder).ok()) return;
      undo_.emplace_back([=, this] { return MakeFolder(folder, info->st_mode); });
    }
  }

  absl::Status Place(const std::string& name, const fs::path& path) {
    fs::path folder;
    for (const fs::path& part : path.parent_path()) {
      folder /= part;
      if (Inspect(root_, folder)) continue;
      RETURN_IF_ERROR(MakeFolder(folder, 0777));
      undo_.emplace_back([=, this] { return RemoveFolder(folder); });
    }
    if (Inspect(root_, path)) return Conflict(path, "is in the way of a new file");
    RETURN_IF_ERROR(MoveIn(name, path));
    undo_.emplace_back([=, this] { return MoveOut(path, name); });
    return absl::OkStatus();
  }

  absl::Status Undo() {
    absl::Status status;
    for (const auto& step : std::views::reverse(undo_)) status.Update(step());
    return status;
  }

 private:
  // Makes a system call with the parent folder and the last part of `path`.
  absl::Status At(const fs::path& path, const std::function<int(int, const char*)>& call) const {
    ASSIGN_OR_RETURN(const UniqueFd parent, OpenParent(root_, path));
    return call(parent.get(), path.filename().c_str()) == 0 ? absl::OkStatus() : CannotWrite(path);
  }
  absl::Status MoveOut(const fs::path& path, const std::string& name) const {
    return At(path, [&](int at, auto leaf) { return renameat(at, leaf, scratch_, name.c_str()); });
  }
  absl::Status MoveIn(const std::string& name, const fs::path& path) const {
    return At(path, [&](int at, auto leaf) { return renameat(scratch_, name.c_str(), at, leaf); });
  }
  absl::Status MakeFolder(const fs::path& path, mode_t mode) const {
    return At(path, [&](int at, auto leaf) { return mkdirat(at, leaf, mode); });
  }
  absl::Status RemoveFolder(const fs::path& path) const {
    return At(path, [](int at, auto leaf) { return unlinkat(at, leaf, AT_REMOVEDIR); });
  }

  int root_;
  int scratch_;
  std::vector<std::function<absl::Status()>> undo_;
};

// Everything is written before anything is moved. Deletions come first, since they may make room
// for a file where a folder was, or the reverse.
absl::Status Perform(Transaction& transaction, const FileChunks& files,
                     const Fingerprints& uploaded) {
  const auto is_deleted = [&](int i) { return files[i].kind() == v1::FILE_KIND_DELETED; };
  for (int i = 0; i < files.size(); ++i) {
    if (!is_deleted(i)) RETURN_IF_ERROR(transaction.Stage(files[i], absl::StrCat("new-", i)));
  }
  for (int i = 0; i < files.size(); ++i) {
    if (!is_deleted(i) || !uploaded.contains(files[i].path())) continue;
    RETURN_IF_ERROR(transaction.Remove(files[i].path()));
    transaction.RemoveEmptyParents(files[i].path());
  }
  for (int i = 0; i < files.size(); ++i) {
    if (is_deleted(i)) continue;
    if (uploaded.contains(files[i].path())) RETURN_IF_ERROR(transaction.Remove(files[i].path()));
    RETURN_IF_ERROR(transaction.Place(absl::StrCat("new-", i), files[i].path()));
  }
  return absl::OkStatus();
}

// What the folder has at the paths of `files`.
absl::StatusOr<FileChunks> ReadState(const fs::path& folder, const FileChunks& files,
                                     Fingerprints* fingerprints = nullptr) {
  ASSIGN_OR_RETURN(const UniqueFd root, OpenFile(folder, O_PATH | O_DIRECTORY));
  FileChunks state;
  for (const v1::FileChunk& wanted : files) {
    const std::string& path = wanted.path();
    RETURN_IF_ERROR(CheckRelativePath(path));
    v1::FileChunk& file = *state.Add();
    file.set_path(path);
    file.set_kind(v1::FILE_KIND_DELETED);
    const std::optional<struct stat> info = Inspect(root.get(), path);
    if (!info || S_ISDIR(info->st_mode)) continue;
    Digest fingerprint;
    const absl::Status read = ReadPieces(root.get(), path, [&](auto kind, absl::string_view piece) {
      AddPiece(fingerprint, kind, piece);
      file.set_kind(kind);
      absl::StrAppend(file.mutable_data(), piece);
      return true;
    });
    if (!read.ok()) return FailedPrecondition(Quoted(path), ": ", read.message());
    if (fingerprints != nullptr) (*fingerprints)[path] = fingerprint.Hex();
  }
  return state;
}

bool IsSameState(const FileChunks& one, const FileChunks& other) {
  return std::ranges::equal(one, other, [](const v1::FileChunk& a, const v1::FileChunk& b) {
    return a.kind() == b.kind() && a.data() == b.data();
  });
}

// The state that git makes of `before`, in a folder of its own and with nobody's settings.
absl::StatusOr<FileChunks> Patched(const FileChunks& before, const std::string& diff,
                                   bool reverse) {
  ASSIGN_OR_RETURN(const TempFolder scratch, MakeScratchForGit());
  RETURN_IF_ERROR(ApplyChange(scratch.path(), before, {}));
  ToolCall call{.argv = {"git", "apply", "--whitespace=nowarn"},
                .environment = {{"GIT_DIR", "/dev/null"}, {"GIT_CONFIG_NOSYSTEM", "1"}},
                .directory = scratch.path(),
                .input = diff};
  if (reverse) call.argv.push_back("--reverse");
  ASSIGN_OR_RETURN(const ToolResult result, RunTool(call));
  if (result.exit_code == 0) return ReadState(scratch.path(), before);
  return FailedPrecondition("the files have changed since the run, or this is not its source\n",
                            ToValidUtf8(absl::StripAsciiWhitespace(result.err)));
}

bool RemovesLines(absl::string_view diff) {
  const std::vector<absl::string_view> lines = absl::StrSplit(diff, '\n');
  return std::ranges::any_of(lines, [](absl::string_view line) {
    return absl::StartsWith(line, "-") && !absl::StartsWith(line, "--- ");
  });
}

}  // namespace

absl::Status ApplyChange(const fs::path& folder, const FileChunks& files,
                         const Fingerprints& uploaded) {
  ASSIGN_OR_RETURN(const UniqueFd root, OpenFile(folder, O_PATH | O_DIRECTORY));
  for (const v1::FileChunk& file : files) {
    RETURN_IF_ERROR(CheckUnchanged(root.get(), file.path(), uploaded));
  }
  const fs::path scratch_path = folder / (".fixrunner-" + RandomHex(8));
  RETURN_IF_ERROR(MakePrivateFolder(scratch_path));
  ASSIGN_OR_RETURN(const UniqueFd scratch, OpenFile(scratch_path, O_PATH | O_DIRECTORY));

  Transaction transaction(root.get(), scratch.get());
  absl::Status status = Perform(transaction, files, uploaded);
  if (const absl::Status undone = status.ok() ? status : transaction.Undo(); !undone.ok()) {
    return absl::DataLossError(absl::StrCat(status.message(), ", and undoing failed too (",
                                            undone.message(), "); the old files are in ",
                                            scratch_path.string()));
  }
  std::error_code ignored;
  fs::remove_all(scratch_path, ignored);
  return status;
}

absl::StatusOr<Applied> ApplyLater(const fs::path& folder, const std::string& diff,
                                   const FileChunks& files) {
  Fingerprints fingerprints;
  ASSIGN_OR_RETURN(const FileChunks before, ReadState(folder, files, &fingerprints));
  if (IsSameState(before, files)) return Applied::kAlready;
  const absl::StatusOr<FileChunks> after = Patched(before, diff, /*reverse=*/false);
  const bool as_tested = after.ok() && IsSameState(*after, files);
  if (!as_tested && Patched(before, diff, /*reverse=*/true).ok()) {
    // A diff that only adds lines may well apply twice.
    if (!after.ok() || !RemovesLines(diff)) return Applied::kAlready;
    return FailedPrecondition(
        "the files have changed, and have both the lines that it replaces and those that it "
        "brings");
  }
  RETURN_IF_ERROR(after.status());
  RETURN_IF_ERROR(ApplyChange(folder, *after, fingerprints));
  return as_tested ? Applied::kAsTested : Applied::kMerged;
}

}  // namespace fixrunner::cli
