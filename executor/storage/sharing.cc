#include "executor/storage/sharing.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <string>
#include <tuple>

#include "common/files.h"
#include "executor/files/untrusted.h"

namespace fixrunner::executor {
namespace {

constexpr char kNewLink[] = ".fixrunner-link";

// It changes no mode, since another snapshot may be in use.
UniqueFd OpenAsItIs(int parent, const char* name, int flags) {
  return UniqueFd(openat(parent, name, O_RDONLY | O_NOFOLLOW | O_CLOEXEC | O_NONBLOCK | flags));
}

// In an image's snapshot, the parent too may be a symlink that a command made.
UniqueFd OpenSharedFolder(const std::filesystem::path& path) {
  const UniqueFd parent = OpenAsItIs(AT_FDCWD, path.parent_path().c_str(), O_DIRECTORY);
  return OpenAsItIs(parent.get(), path.filename().c_str(), O_DIRECTORY);
}

auto TraitsOf(const struct stat& info) {
  return std::tuple(info.st_size, info.st_mode, info.st_uid, info.st_gid, info.st_mtim.tv_sec,
                    info.st_mtim.tv_nsec);
}

// Overlays take orders from attributes, so a file with one that the other lacks is not its equal.
bool HaveSameBytes(const UniqueFd& one, const UniqueFd& other) {
  if (!one.valid() || !other.valid() ||
      flistxattr(one.get(), nullptr, 0) != flistxattr(other.get(), nullptr, 0)) {
    return false;
  }
  thread_local std::array<std::array<char, size_t{64} << 10>, 2> buffers;
  for (;;) {
    auto& [ours, theirs] = buffers;
    const ssize_t size = read(one.get(), ours.data(), ours.size());
    if (size < 0 || size != read(other.get(), theirs.data(), theirs.size())) return false;
    if (size == 0) return true;
    if (!std::equal(ours.begin(), ours.begin() + size, theirs.begin())) return false;
  }
}

void ShareFile(int folder, const char* name, const struct stat& info,
               const std::vector<UniqueFd>& others) {
  for (const UniqueFd& other : others) {
    struct stat theirs = {};
    if (fstatat(other.get(), name, &theirs, AT_SYMLINK_NOFOLLOW) == 0 &&
        TraitsOf(theirs) == TraitsOf(info) &&
        HaveSameBytes(OpenAsItIs(folder, name, 0), OpenAsItIs(other.get(), name, 0)) &&
        linkat(other.get(), name, folder, kNewLink, 0) == 0) {
      if (renameat(folder, kNewLink, folder, name) != 0) unlinkat(folder, kNewLink, 0);
      return;
    }
  }
}

void ShareFolder(int folder, const std::vector<UniqueFd>& others, int depth) {
  // Each level holds a descriptor for every other snapshot, and packages nest less than this.
  constexpr int kDeepest = 12;
  if (others.empty() || depth > kDeepest) return;
  for (const std::string& name : NamesIn(folder).value_or(std::vector<std::string>())) {
    struct stat info = {};
    if (fstatat(folder, name.c_str(), &info, AT_SYMLINK_NOFOLLOW) != 0) continue;
    if (S_ISREG(info.st_mode) && info.st_nlink == 1) ShareFile(folder, name.c_str(), info, others);
    if (!S_ISDIR(info.st_mode)) continue;
    std::vector<UniqueFd> inner;
    for (const UniqueFd& other : others) {
      UniqueFd opened = OpenAsItIs(other.get(), name.c_str(), O_DIRECTORY);
      if (opened.valid()) inner.push_back(std::move(opened));
    }
    ShareFolder(OpenAsItIs(folder, name.c_str(), O_DIRECTORY).get(), inner, depth + 1);
  }
}

}  // namespace

void ShareFiles(const std::filesystem::path& folder,
                const std::vector<std::filesystem::path>& others) {
  constexpr size_t kMostOthers = 16;
  std::vector<UniqueFd> opened;
  for (const std::filesystem::path& other : others) {
    UniqueFd one = OpenSharedFolder(other);
    if (one.valid()) opened.push_back(std::move(one));
    if (opened.size() == kMostOthers) break;
  }
  ShareFolder(OpenSharedFolder(folder).get(), opened, 0);
}

}  // namespace fixrunner::executor
