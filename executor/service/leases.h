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
  ~Leases();

  v1::Lease Add(std::unique_ptr<Workspace> workspace);
  v1::Lease Add(std::shared_ptr<const Snapshot> snapshot);

  // `interrupt` must unblock a call that is stuck on its client when the lease ends.
  // NOT_FOUND: no such workspace. ABORTED: it is in use.
  absl::StatusOr<Use> UseWorkspace(const std::string& id, std::function<void()> interrupt);
  absl::StatusOr<std::shared_ptr<const Snapshot>> FindSnapshot(const std::string& id);

  bool empty();
  void Renew(const std::string& id);
  // Waits for a call that uses the workspace to stop. Null unless the id named a workspace.
  std::unique_ptr<Workspace> End(const std::string& id);

 private:
  using Clock = std::chrono::steady_clock;

  v1::Lease Add(std::shared_ptr<Entry> entry);
  void EndExpiredUntilStopped();

  const std::chrono::milliseconds duration_;

  std::mutex mutex_;  // Guards these two, and the entries' fields.
  std::map<std::string, std::shared_ptr<Entry>> entries_;
  bool stopping_ = false;

  std::condition_variable use_ended_;
  std::condition_variable stop_requested_;
  std::thread reaper_;
};

}  // namespace fixrunner::executor
