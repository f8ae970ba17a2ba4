#include "executor/files/untrusted.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <memory>

#include "absl/strings/str_cat.h"
#include "common/ids.h"
#include "common/status.h"
#include "common/text.h"

namespace fixrunner::executor {
namespace {

constexpr int64_t kBlockBytes = 4096;
constexpr int kMaxRemovalDepth = 64;

absl::Status CannotOpen(const std::string& name) {
  return ErrnoError(absl::StrCat("cannot open ", Quoted(name)));
}

// The chmod goes through a descriptor, since the name may be a symlink by then.
absl::Status AddRights(int parent, const std::string& name, mode_t type, mode_t rights) {
  const UniqueFd handle(openat(parent, name.c_str(), O_PATH | O_NOFOLLOW | O_CLOEXEC));
  struct stat info;
  if (!handle.valid() || fstat(handle.get(), &info) != 0) return CannotOpen(name);
  if ((info.st_mode & S_IFMT) != type || (info.st_mode & rights) == rights) return absl::OkStatus();
  const std::string path = absl::StrCat("/proc/self/fd/", handle.get());
  if (chmod(path.c_str(), (info.st_mode & ALLPERMS) | rights) != 0) return CannotOpen(name);
  return absl::OkStatus();
}

class Remover {
 public:
  Remover(int top, const KeepGoing& keep_going) : top_(top), keep_going_(keep_going) {}

  // What lies too deep for the stack and the descriptor table is moved up, for a later round.
  absl::Status EmptyTop() {
    do {
      moved_up_ = false;
      RETURN_IF_ERROR(Empty(top_, 0));
    } while (moved_up_);
    return absl::OkStatus();
  }

 private:
  absl::Status Empty(int folder, int depth) {
    ASSIGN_OR_RETURN(const std::vector<std::string> names, NamesIn(folder));
    for (const std::string& name : names) {
      if (keep_going_ && !keep_going_()) return absl::CancelledError("the removal was stopped");
      if (unlinkat(folder, name.c_str(), 0) == 0 || errno == ENOENT) continue;
      if (errno != EISDIR) return ErrnoError(absl::StrCat("cannot remove ", Quoted(name)));
      RETURN_IF_ERROR(RemoveFolder(folder, name, depth + 1));
    }
    return absl::OkStatus();
  }

  absl::Status RemoveFolder(int parent, const std::string& name, int depth) {
    ASSIGN_OR_RETURN(const UniqueFd folder, OpenFolderAt(parent, name, S_IRWXU));
    if (depth == kMaxRemovalDepth) {
      moved_up_ = true;
      if (renameat(parent, name.c_str(), top_, RandomHex(16).c_str()) == 0) return absl::OkStatus();
    } else {
      RETURN_IF_ERROR(Empty(folder.get(), depth));
      if (unlinkat(parent, name.c_str(), AT_REMOVEDIR) == 0) return absl::OkStatus();
    }
    return ErrnoError(absl::StrCat("cannot remove ", Quoted(name)));
  }

  const int top_;
  const KeepGoing& keep_going_;
  bool moved_up_ = false;
};

absl::StatusOr<int64_t> Measure(int parent, const std::string& name, int depth,
                                LockedFolders locked, const KeepGoing& keep_going) {
  if (keep_going && !keep_going()) return absl::CancelledError("the measuring was stopped");
  // What vanishes or changes under the scan counts for nothing.
  struct stat info;
  if (fstatat(parent, name.c_str(), &info, AT_SYMLINK_NOFOLLOW) != 0) return 0;
  int64_t bytes = Footprint(info.st_blocks * 512);
  if (!S_ISDIR(info.st_mode)) return bytes / std::max<int64_t>(1, info.st_nlink);
  if (depth > kMaxFolderDepth) return NestedTooDeep();

  const auto folder =
      OpenFolderAt(parent, name, locked == LockedFolders::kUnlock ? S_IRUSR | S_IXUSR : 0);
  if (!folder.ok()) return bytes;
  for (const std::string& child : NamesIn(folder->get()).value_or(std::vector<std::string>())) {
    ASSIGN_OR_RETURN(const int64_t more,
                     Measure(folder->get(), child, depth + 1, locked, keep_going));
    bytes += more;
  }
  return bytes;
}

}  // namespace

absl::StatusOr<UniqueFd> OpenFolderAt(int parent, const std::string& name, unsigned rights) {
  if (rights != 0) RETURN_IF_ERROR(AddRights(parent, name, S_IFDIR, rights));
  UniqueFd folder(openat(parent, name.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
  if (!folder.valid()) return CannotOpen(name);
  return folder;
}

absl::StatusOr<UniqueFd> OpenFileAt(int parent, const std::string& name) {
  constexpr int kFlags = O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC;
  UniqueFd file(openat(parent, name.c_str(), kFlags));
  if (!file.valid() && errno == EACCES) {
    RETURN_IF_ERROR(AddRights(parent, name, S_IFREG, S_IRUSR));
    file.Reset(openat(parent, name.c_str(), kFlags));
  }
  if (!file.valid()) return CannotOpen(name);
  return file;
}

absl::StatusOr<std::vector<std::string>> NamesIn(int folder) {
  // A description of its own, so that listings share no position.
  UniqueFd again(openat(folder, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  const std::unique_ptr<DIR, int (*)(DIR*)> listing(
      again.valid() ? fdopendir(again.get()) : nullptr, closedir);
  if (listing == nullptr) return ErrnoError("cannot list a folder");
  again.Release();

  std::vector<std::string> names;
  while (true) {
    errno = 0;
    const dirent* entry = readdir(listing.get());
    if (entry == nullptr) break;
    const absl::string_view name = entry->d_name;
    if (name != "." && name != "..") names.emplace_back(name);
  }
  if (errno != 0) return ErrnoError("cannot list a folder");
  return names;
}

absl::Status RemoveAt(int parent, const std::string& name, const KeepGoing& keep_going) {
  if (unlinkat(parent, name.c_str(), 0) == 0 || errno == ENOENT) return absl::OkStatus();
  if (errno == EISDIR) {
    ASSIGN_OR_RETURN(const UniqueFd folder, OpenFolderAt(parent, name, S_IRWXU));
    RETURN_IF_ERROR(Remover(folder.get(), keep_going).EmptyTop());
    if (unlinkat(parent, name.c_str(), AT_REMOVEDIR) == 0) return absl::OkStatus();
  }
  return ErrnoError(absl::StrCat("cannot remove ", Quoted(name)));
}

int64_t Footprint(int64_t bytes) {
  return std::max<int64_t>(1, (bytes + kBlockBytes - 1) / kBlockBytes) * kBlockBytes;
}

absl::StatusOr<int64_t> MeasureFolder(const std::filesystem::path& folder, LockedFolders locked,
                                      const KeepGoing& keep_going) {
  // An area lies two folders down, and its content may have the full depth.
  return Measure(AT_FDCWD, folder, -2, locked, keep_going);
}

absl::Status NestedTooDeep() {
  return absl::OutOfRangeError(absl::StrCat("folders nest more than ", kMaxFolderDepth, " deep"));
}

}  // namespace fixrunner::executor
