#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "executor/backend/backend.h"
#include "executor/files/folder.h"
#include "executor/storage/snapshot_record.h"
#include "executor/storage/work_queue.h"
#include "executor/storage/workspace_root.h"

namespace fixrunner::executor {

struct Snapshot {
  // The only one that can fork it.
  v1::Runner runner = v1::RUNNER_UNSPECIFIED;
  std::string name;
  SnapshotRecord record;
  // Its own files, then those of the snapshots under it.
  Layers layers;
};

// All that a snapshot depends on besides its caller's key. It is found only in the same scope.
struct SnapshotScope {
  v1::Runner runner;
  std::string isolation;
  std::string fingerprint;
};

// The snapshots on disk, and the cache of them. One goes when nobody holds it, none is a layer on
// it, and it has no key, has expired, or is the least recently used of too many. Safe to call from
// any thread. It must outlive the holds that it gives.
class SnapshotStore {
 public:
  // Takes up what an earlier executor left.
  SnapshotStore(WorkspaceRoot& root, int64_t max_bytes);

  // `fill` moves the files into the empty folder that it is given. The record may have an origin, a
  // size, and a parent and linked ones, which the caller must hold.
  absl::StatusOr<SnapshotHold> Add(
      const SnapshotScope& scope, const v1::SnapshotRequest& request, SnapshotRecord record,
      const std::function<absl::Status(const std::filesystem::path&)>& fill);
  // Null on a miss.
  SnapshotHold Find(const SnapshotScope& scope, const std::string& key);
  // For snapshots whose note is their key: the keys in this scope that begin with `start`.
  std::vector<std::string> KeysInNotes(const SnapshotScope& scope, const std::string& start);

  // Removes those that were last used before `cutoff` and can go. Sets `snapshots` and `bytes`.
  // The rest are synced, so that they are still found after a restart or on another machine.
  v1::PruneResponse Prune(absl::Time cutoff);
  int64_t Bytes();

 private:
  struct Entry {
    SnapshotRecord record;
    int holds = 0;
    int children = 0;
  };

  void Load();
  // Each snapshot still counts in full towards the cap, since any of them may be the last to go.
  void Share(const std::filesystem::path& folder, const std::string& name);
  void MeasureLater(const std::string& name);

  // These need the lock.
  SnapshotHold HoldOf(v1::Runner runner, const std::string& name);
  void Save(const std::string& name);
  void Evict();
  // Removes the least recently used that can go and that `wanted` accepts, and gives its size.
  std::optional<int64_t> RemoveOne(const std::function<bool(const SnapshotRecord&)>& wanted);
  int64_t TotalBytes() const;

  WorkspaceRoot& root_;
  const int64_t max_bytes_;
  const std::string boot_id_;

  std::mutex mutex_;
  std::map<std::string, Entry> entries_;  // By folder name. Guarded by mutex_.

  WorkQueue measurer_;
};

// What all backends share on disk. It outlives them.
struct Storage {
  WorkspaceRoot& root;
  SnapshotStore& snapshots;
};

}  // namespace fixrunner::executor
