#include "executor/storage/workspace_root.h"

#include <fcntl.h>
#include <spdlog/spdlog.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>

#include "common/ids.h"
#include "common/status.h"
#include "executor/files/untrusted.h"

namespace fixrunner::executor {
namespace {

namespace fs = std::filesystem;

// New folders wait beyond this, so that the disk in use follows the number of runs at once.
constexpr size_t kMaxWaitingRemovals = 16;

bool Exists(const fs::path& path) {
  return faccessat(AT_FDCWD, path.c_str(), F_OK, AT_SYMLINK_NOFOLLOW) == 0;
}

// Short, as a plain command's TMPDIR lies under it and socket paths have little room.
std::string NewName() { return RandomHex(6); }

// Walking a deep workspace holds a descriptor for each level of each layer.
void RaiseDescriptorLimit() {
  constexpr rlim_t kEnough = 65536;
  rlimit limit;
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = std::clamp(kEnough, limit.rlim_cur, limit.rlim_max);
  setrlimit(RLIMIT_NOFILE, &limit);
}

}  // namespace

absl::StatusOr<std::unique_ptr<WorkspaceRoot>> WorkspaceRoot::Open(const fs::path& path) {
  // Commands see the same modes whoever starts the executor. The folders above theirs are private.
  umask(022);
  RaiseDescriptorLimit();
  if (const absl::Status made = MakePrivateFolder(path); !made.ok()) {
    return FailedPrecondition("WORKSPACE_ROOT: ", made.message());
  }
  // Commands learn their real path, and that is the one to relocate.
  std::error_code error;
  std::unique_ptr<WorkspaceRoot> root(new WorkspaceRoot(fs::canonical(path, error)));
  const absl::Status locked = error ? absl::InternalError(error.message()) : root->Lock();
  if (!locked.ok()) {
    return FailedPrecondition("cannot use ", path.native(),
                              " as WORKSPACE_ROOT: ", locked.message());
  }
  for (const fs::path& folder : ContentOf(root->trash())) root->RemoveLater(folder);
  for (const fs::path& folder : ContentOf(root->live())) root->Discard(folder);
  return root;
}

absl::Status WorkspaceRoot::Lock() {
  const fs::path folders[] = {live(), snapshots(), kept(), trash()};
  // The lock file is made before the folders, so it marks them as ours.
  for (const fs::path& folder : folders) {
    if (Exists(folder) && !Exists(lock_file())) {
      return FailedPrecondition("it has a `", folder.filename().native(),
                                "` that fixrunner did not make");
    }
  }
  absl::StatusOr<UniqueFd> lock = TryLockFile(lock_file());
  if (absl::IsFailedPrecondition(lock.status())) {
    return FailedPrecondition("another executor is using it");
  }
  ASSIGN_OR_RETURN(lock_, std::move(lock));
  for (const fs::path& folder : folders) RETURN_IF_ERROR(MakePrivateFolder(folder));
  return absl::OkStatus();
}

absl::StatusOr<fs::path> WorkspaceRoot::NewFolder(const fs::path& parent) {
  remover_.AwaitBacklog(kMaxWaitingRemovals);
  fs::path folder = parent / NewName();
  RETURN_IF_ERROR(MakePrivateFolder(folder));
  return folder;
}

absl::StatusOr<std::string> WorkspaceRoot::Keep(
    const std::function<absl::Status(const fs::path&)>& fill) {
  ASSIGN_OR_RETURN(const fs::path folder, NewFolder(kept()));
  const absl::Status filled = fill(folder);
  if (filled.ok()) return folder / "repo";
  Discard(folder);
  return filled;
}

void WorkspaceRoot::Discard(const fs::path& folder) {
  const fs::path moved = trash() / NewName();
  // On a full disk even this can fail.
  RemoveLater(std::rename(folder.c_str(), moved.c_str()) == 0 ? moved : folder);
}

void WorkspaceRoot::Prune(absl::Time cutoff, v1::PruneResponse& pruned) {
  for (const fs::path& folder : ContentOf(kept())) {
    struct stat info;
    if (lstat(folder.c_str(), &info) != 0 || absl::TimeFromTimespec(info.st_mtim) > cutoff) {
      continue;
    }
    pruned.set_kept_workspaces(pruned.kept_workspaces() + 1);
    pruned.set_bytes(pruned.bytes() + MeasureFolder(folder, LockedFolders::kUnlock).value_or(0));
    Discard(folder);
  }
  remover_.CatchUp();
}

void WorkspaceRoot::RemoveLater(const fs::path& folder) {
  remover_.Add([this, folder] {
    const absl::Status removed = RemoveAt(AT_FDCWD, folder, [&] { return !remover_.stopping(); });
    if (!removed.ok() && !absl::IsCancelled(removed)) {
      spdlog::warn("{} stays on disk: {}", folder.native(), std::string(removed.message()));
    }
  });
}

std::vector<fs::path> ContentOf(const fs::path& folder) {
  std::vector<fs::path> paths;
  std::error_code error;
  for (fs::directory_iterator child(folder, error), end; child != end; child.increment(error)) {
    paths.push_back(child->path());
  }
  return paths;
}

}  // namespace fixrunner::executor
