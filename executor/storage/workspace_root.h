#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "common/files.h"
#include "executor/storage/work_queue.h"
#include "fixrunner/v1/executor.pb.h"

namespace fixrunner::executor {

// The executor's folders under WORKSPACE_ROOT, which may hold other things too. Safe to call from
// any thread.
class WorkspaceRoot {
 public:
  // Locks it, discards the workspaces of an executor that died, and sets the process's umask and
  // descriptor limit. FAILED_PRECONDITION: another executor has it, or a folder of one of our names
  // is somebody else's.
  static absl::StatusOr<std::unique_ptr<WorkspaceRoot>> Open(const std::filesystem::path& path);
  // Gives removals a moment, which is enough for all but large copies.
  ~WorkspaceRoot() { remover_.CatchUp(std::chrono::milliseconds(25)); }

  const std::filesystem::path& path() const { return path_; }
  std::filesystem::path live() const { return path_ / "live"; }
  std::filesystem::path snapshots() const { return path_ / "snapshots"; }
  std::filesystem::path kept() const { return path_ / "kept"; }
  // The lock file, whose content is the holder's to use.
  std::filesystem::path lock_file() const { return path_ / "executor.lock"; }

  // Makes a folder with a new name, always of one length, in one of the three above.
  absl::StatusOr<std::filesystem::path> NewFolder(const std::filesystem::path& parent);

  // Has `fill` make `repo` in a new folder under kept/, and gives that path.
  absl::StatusOr<std::string> Keep(
      const std::function<absl::Status(const std::filesystem::path&)>& fill);

  // Moves it away at once and removes it in the background, or after the next start.
  void Discard(const std::filesystem::path& folder);
  // Destroys something else whose removal takes time, in the background too.
  void DestroyLater(std::shared_ptr<void> thing) {
    remover_.Add([thing = std::move(thing)]() mutable { thing.reset(); });
  }
  // Removes the workspaces that were kept before `cutoff`, adds them to `pruned`, and waits until
  // all that was discarded is gone.
  void Prune(absl::Time cutoff, v1::PruneResponse& pruned);

 private:
  explicit WorkspaceRoot(std::filesystem::path path) : path_(std::move(path)) {}
  absl::Status Lock();
  void RemoveLater(const std::filesystem::path& folder);
  std::filesystem::path trash() const { return path_ / "trash"; }

  const std::filesystem::path path_;
  UniqueFd lock_;
  WorkQueue remover_;
};

// The paths in one of our folders.
std::vector<std::filesystem::path> ContentOf(const std::filesystem::path& folder);

}  // namespace fixrunner::executor
