#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "absl/status/statusor.h"
#include "executor/backend/backend.h"
#include "executor/local/files/folder.h"
#include "executor/local/snapshot_record.h"
#include "executor/local/worker.h"
#include "executor/local/workspace_root.h"

namespace fixrunner::executor {

struct LocalSnapshot final : Snapshot {
  const std::string& note() const override { return record.note; }

  std::string name;
  SnapshotRecord record;
  // Its own files, then those of the snapshots under it.
  Layers layers;
};

// What the request asks for. `full_key` has all that the backend adds to the request's key.
SnapshotRecord RecordFor(const v1::SnapshotRequest& request, std::string full_key);

// The snapshots on disk, and the cache of them. One goes when nobody holds it, none is a layer on
// it, and it has no key, has expired, or is the least recently used of too many. Safe to call from
// any thread. It must outlive the holds that it gives.
class SnapshotStore {
 public:
  using Hold = std::shared_ptr<const LocalSnapshot>;

  // Takes up what an earlier executor left.
  SnapshotStore(WorkspaceRoot& root, int64_t max_bytes);

  // `fill` moves the files into the empty folder that it is given. The record's key, parent,
  // origin, note and expiry are the caller's, who must hold the parent. So is its size, if it has
  // one.
  absl::StatusOr<Hold> Add(SnapshotRecord record,
                           const std::function<absl::Status(const std::filesystem::path&)>& fill);
  // Null on a miss.
  Hold Find(const std::string& key);

  // Removes those that were last used before `cutoff` and can go. Sets `snapshots` and `bytes`.
  v1::PruneResponse Prune(absl::Time cutoff);
  int64_t Bytes();

 private:
  struct Entry {
    SnapshotRecord record;
    int holds = 0;
    int children = 0;
  };
  using Entries = std::map<std::string, Entry>;

  void Load();
  void MeasureLater(const std::string& name);

  // These need the lock.
  Hold HoldOf(const std::string& name);
  void Save(const std::string& name);
  void Evict();
  // Removes the least recently used that can go and that `wanted` accepts, and gives its size.
  std::optional<int64_t> RemoveOne(const std::function<bool(const SnapshotRecord&)>& wanted);
  int64_t TotalBytes() const;

  WorkspaceRoot& root_;
  const int64_t max_bytes_;
  const std::string boot_id_;

  std::mutex mutex_;
  Entries entries_;  // By folder name. Guarded by mutex_.

  Worker measurer_;
};

}  // namespace fixrunner::executor
