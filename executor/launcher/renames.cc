#include "executor/launcher/renames.h"

#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <cstddef>
#include <cstdio>
#include <filesystem>
#include <optional>
#include <vector>

namespace fixrunner::executor::launcher {
namespace {

namespace fs = std::filesystem;

constexpr int kMaxDepth = 256;
// SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV, of Linux 5.19: no signal restarts a rename under way.
constexpr unsigned kWaitKillable = 1U << 5;

constexpr unsigned kRenameCalls[] = {
#ifdef SYS_rename
    SYS_rename,
#endif
#ifdef SYS_renameat
    SYS_renameat,
#endif
    SYS_renameat2};

class OpenPath {
 public:
  OpenPath(const std::string& path, int flags) : fd_(open(path.c_str(), flags | O_CLOEXEC)) {}
  OpenPath(const OpenPath&) = delete;
  OpenPath& operator=(const OpenPath&) = delete;
  ~OpenPath() {
    if (fd_ >= 0) close(fd_);
  }
  int fd() const { return fd_; }
  // Leads to the same file whatever is renamed meanwhile.
  fs::path path() const { return "/proc/self/fd/" + std::to_string(fd_); }

 private:
  const int fd_;
};

// 0 if there is no such folder.
uint64_t MountOf(const fs::path& folder) {
  struct statx info{};
  return statx(AT_FDCWD, folder.c_str(), 0, STATX_MNT_ID, &info) == 0 ? info.stx_mnt_id : 0;
}

bool IsFolder(const fs::path& path) {
  std::error_code error;
  return fs::is_directory(fs::symlink_status(path, error));
}

bool IsTaken(const fs::path& path) {
  std::error_code error;
  return fs::exists(fs::symlink_status(path, error));
}

int Rename(const fs::path& from, const fs::path& to, unsigned flags = 0) {
  return renameat2(AT_FDCWD, from.c_str(), AT_FDCWD, to.c_str(), flags) == 0 ? 0 : errno;
}

// Like a rename, but it goes on past EXDEV, and merges into a folder that is there. Gives an errno.
int Move(const fs::path& from, const fs::path& to, int depth = 0) {
  const int refusal = Rename(from, to);
  if (refusal != EXDEV && refusal != ENOTEMPTY && refusal != EACCES) return refusal;
  struct stat info{};
  if (lstat(from.c_str(), &info) != 0) return errno;
  // Only a real folder is merged into: a symlink would be followed.
  if (IsTaken(to) && !(S_ISDIR(info.st_mode) && IsFolder(to))) return EEXIST;
  std::error_code error;
  if (S_ISDIR(info.st_mode)) {
    if (depth == kMaxDepth) return EXDEV;
    if (mkdir(to.c_str(), S_IRWXU) != 0 && errno != EEXIST) return errno;
    chmod(from.c_str(), info.st_mode | S_IRWXU);
    std::vector<fs::path> names;
    for (fs::directory_iterator entry(from, error), end; entry != end; entry.increment(error)) {
      names.push_back(entry->path().filename());
    }
    for (const fs::path& name : names) {
      if (const int failure = Move(from / name, to / name, depth + 1)) return failure;
    }
    chmod(to.c_str(), info.st_mode);
  } else {
    fs::copy(from, to, fs::copy_options::copy_symlinks, error);
  }
  if (error) return error.value();
  const timespec times[] = {info.st_atim, info.st_mtim};
  utimensat(AT_FDCWD, to.c_str(), times, AT_SYMLINK_NOFOLLOW);
  return std::remove(from.c_str()) == 0 ? 0 : errno;
}

// By way of a new name beside `to`, so that `to` appears whole and the kernel still decides whether
// it may be replaced. After a failure `from` is put back.
int MoveAndRename(const fs::path& from, const fs::path& to, unsigned flags) {
  static int count = 0;
  fs::path halfway;
  while (halfway.empty() || IsTaken(halfway)) {
    halfway = to.parent_path() / (".fixrunner-rename-" + std::to_string(++count));
  }
  int failure = Move(from, halfway);
  if (failure == 0) failure = Rename(halfway, to, flags);
  if (failure != 0) {
    Move(halfway, from);
    unlink(halfway.c_str());
  }
  return failure;
}

// A path that the calling thread passed, as this process can follow it. Empty if it is unreadable.
fs::path PathArgument(const std::string& process, int memory, uint64_t folder, uint64_t address) {
  char text[PATH_MAX + 1] = {};
  if (pread(memory, text, PATH_MAX, static_cast<off_t>(address)) <= 0 || text[0] == '\0') return {};
  const int fd = static_cast<int>(folder);
  return fs::path(process + (fd == AT_FDCWD ? "/cwd" : "/fd/" + std::to_string(fd))) / text;
}

// The rename's errno. No value: it is left to the kernel.
std::optional<int> CarryOut(const seccomp_notif& call, const std::string& workspace) {
  const auto& given = call.data.args;
  std::vector<uint64_t> arguments(given, given + 5);
#ifdef SYS_rename
  constexpr auto kHere = static_cast<uint64_t>(AT_FDCWD);
  if (call.data.nr == SYS_rename) arguments = {kHere, given[0], kHere, given[1], 0};
#endif
  const auto flags = static_cast<unsigned>(call.data.nr == SYS_renameat2 ? arguments[4] : 0);
  const std::string process = "/proc/" + std::to_string(call.pid);
  const OpenPath memory(process + "/mem", O_RDONLY);
  fs::path from = PathArgument(process, memory.fd(), arguments[0], arguments[1]);
  fs::path to = PathArgument(process, memory.fd(), arguments[2], arguments[3]);
  if (from.empty() || to.empty()) return std::nullopt;
  const bool names_folder = !from.has_filename() || !to.has_filename();
  for (fs::path* path : {&from, &to}) {
    if (!path->has_filename()) *path = path->parent_path();
  }

  // Through /proc/self a path could lead to what only the launcher has open.
  const OpenPath from_folder(from.parent_path(), O_PATH | O_DIRECTORY);
  const OpenPath to_folder(to.parent_path(), O_PATH | O_DIRECTORY);
  static const uint64_t own_mounts[] = {MountOf(workspace), MountOf("/tmp")};
  const uint64_t mounts[] = {MountOf(from_folder.path()), MountOf(to_folder.path())};
  for (const uint64_t mount : mounts) {
    if (mount == 0 || (mount != own_mounts[0] && mount != own_mounts[1])) return std::nullopt;
  }
  for (const fs::path* path : {&from, &to}) {
    if (path->filename() == "." || path->filename() == "..") return std::nullopt;
  }
  from = from_folder.path() / from.filename();
  to = to_folder.path() / to.filename();
  const bool exchanges = (flags & RENAME_EXCHANGE) != 0;
  const bool same_mount = mounts[0] == mounts[1];
  if (!IsFolder(from) && !(exchanges && IsFolder(to)) && (same_mount || names_folder)) {
    return std::nullopt;
  }

  const int refusal = Rename(from, to, flags);
  if (refusal != EXDEV || (exchanges && !same_mount)) return refusal;
  if (!exchanges) return MoveAndRename(from, to, flags);
  for (const fs::path* path : {&from, &to}) MoveAndRename(*path, *path, 0);
  return Rename(from, to, flags);
}

}  // namespace

int ReportRenames() {
  // The sandbox's own filter refuses the calls of other architectures, whose numbers differ.
  std::vector<sock_filter> code = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr))};
  for (const unsigned number : kRenameCalls) {
    code.push_back(BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number, 0, 1));
    code.push_back(BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_USER_NOTIF));
  }
  code.push_back(BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW));
  const sock_fprog program = {.len = static_cast<uint16_t>(code.size()), .filter = code.data()};
  const auto load = [&](unsigned flags) {
    return static_cast<int>(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER,
                                    SECCOMP_FILTER_FLAG_NEW_LISTENER | flags, &program));
  };
  const int reports = load(kWaitKillable);
  return reports >= 0 ? reports : load(0);
}

void AnswerRename(int reports, const std::string& workspace) {
  seccomp_notif call{};
  if (ioctl(reports, SECCOMP_IOCTL_NOTIF_RECV, &call) != 0) return;
  const std::optional<int> error = CarryOut(call, workspace);
  seccomp_notif_resp answer = {.id = call.id, .error = -error.value_or(0)};
  if (!error) answer.flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE;
  ioctl(reports, SECCOMP_IOCTL_NOTIF_SEND, &answer);
}

}  // namespace fixrunner::executor::launcher
