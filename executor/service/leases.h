#pragma once

#include <chrono>
#include <condition_variable>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <thread>

#include "absl/status/statusor.h"
#include "executor/backend/backend.h"

namespace fixrunner::executor {

// Owns the workspaces and snapshots that clients hold, and lets go of those that are not renewed.
// Safe to call from any thread.
class Leases {
  struct Entry;

 public:
  // One of the three is set.
  struct Held {
    std::unique_ptr<Workspace> workspace;
    SnapshotHold snapshot;
    std::vector<SnapshotHold> toolchains;
  };

  // One call's sole use of a workspace.
  class Use {
   public:
    Use(Use&&) = default;
    ~Use();

    Workspace& workspace() const;
    // NOT_FOUND once the lease has ended: the call should stop.
    absl::Status CheckLease() const;
    // Ends the lease and hands the workspace over.
    std::unique_ptr<Workspace> Take();

   private:
    friend class Leases;
    Use(Leases& leases, std::shared_ptr<Entry> entry)
        : leases_(&leases), entry_(std::move(entry)) {}
    Leases* leases_;
    std::shared_ptr<Entry> entry_;  // Null once moved from.
  };

  explicit Leases(std::chrono::milliseconds duration);

  // INVALID_ARGUMENT: the id is malformed, or in use.
  absl::StatusOr<v1::Lease> Add(const std::string& id, Held held);

  // `interrupt` must unblock a call that is stuck on its client when the lease ends.
  // NOT_FOUND: no such workspace. ABORTED: it is in use.
  absl::StatusOr<Use> UseWorkspace(const std::string& id, std::function<void()> interrupt);
  absl::StatusOr<SnapshotHold> FindSnapshot(const std::string& id);

  bool empty();
  void Renew(const std::string& id);
  // Waits for a call that uses the workspace to stop. Null unless the id named a workspace.
  std::unique_ptr<Workspace> End(const std::string& id);

 private:
  using Clock = std::chrono::steady_clock;

  void EndExpiredUntil(const std::stop_token& stop);

  const std::chrono::milliseconds duration_;

  std::mutex mutex_;  // Guards the entries and their fields.
  std::map<std::string, std::shared_ptr<Entry>> entries_;

  std::condition_variable use_ended_;
  std::jthread reaper_;
};

}  // namespace fixrunner::executor
