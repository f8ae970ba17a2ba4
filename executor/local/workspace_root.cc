#include "executor/local/workspace_root.h"

#include <fcntl.h>
#include <spdlog/spdlog.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>

#include "absl/strings/str_cat.h"
#include "common/ids.h"
#include "common/status.h"
#include "executor/local/files/untrusted.h"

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

}  // namespace

absl::StatusOr<std::unique_ptr<WorkspaceRoot>> WorkspaceRoot::Open(const fs::path& path) {
  if (const absl::Status made = MakePrivateFolder(path); !made.ok()) {
    return absl::FailedPreconditionError(absl::StrCat("WORKSPACE_ROOT: ", made.message()));
  }
  // Commands learn their real path, and that is the one to relocate.
  std::error_code error;
  std::unique_ptr<WorkspaceRoot> root(new WorkspaceRoot(fs::canonical(path, error)));
  const absl::Status claimed = error ? absl::InternalError(error.message()) : root->Claim();
  if (!claimed.ok()) {
    return absl::FailedPreconditionError(
        absl::StrCat("cannot use ", path.native(), " as WORKSPACE_ROOT: ", claimed.message()));
  }
  for (const fs::path& folder : ContentOf(root->trash())) root->RemoveLater(folder);
  for (const fs::path& folder : ContentOf(root->live())) root->Discard(folder);
  return root;
}

absl::Status WorkspaceRoot::Claim() {
  const fs::path folders[] = {live(), snapshots(), kept(), trash()};
  // The lock file is made before the folders, so it marks them as ours.
  for (const fs::path& folder : folders) {
    if (Exists(folder) && !Exists(lock_file())) {
      return absl::FailedPreconditionError(
          absl::StrCat("it has a `", folder.filename().native(), "` that fixrunner did not make"));
    }
  }
  absl::StatusOr<UniqueFd> lock = TryLockFile(lock_file());
  if (absl::IsFailedPrecondition(lock.status())) {
    return absl::FailedPreconditionError("another executor is using it");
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

void WorkspaceRoot::Discard(const fs::path& folder) {
  const fs::path moved = trash() / NewName();
  // On a full disk even this can fail.
  RemoveLater(std::rename(folder.c_str(), moved.c_str()) == 0 ? moved : folder);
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
