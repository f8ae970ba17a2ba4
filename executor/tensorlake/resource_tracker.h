#pragma once

#include <condition_variable>
#include <filesystem>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <thread>

#include "executor/tensorlake/lifecycle.h"
#include "fixrunner/v1/tensorlake.pb.h"

namespace fixrunner::executor::tensorlake {

// A sandbox or snapshot at the service. The message's name is released, and so stays.
using RemoteResource = v1::Debt;

// Sees to it that nothing is left at the service. Each resource has a record on disk from before it
// exists until it is gone. One that has no handle is an orphan, and is removed in the background,
// with retries, also by a later executor. Safe to use from any thread.
class ResourceTracker {
 public:
  // The resource is in use while this exists. The tracker must outlive it.
  class Handle {
   public:
    Handle(const Handle&) = delete;
    Handle& operator=(const Handle&) = delete;
    ~Handle();

    // Call Save after a change.
    RemoteResource& resource() { return resource_; }
    absl::Status Save() const;
    // Removes it from the service now. On failure that is left to the tracker.
    absl::Status Remove();
    // For one that is known not to exist.
    void Forget();

   private:
    friend class ResourceTracker;
    Handle(ResourceTracker& tracker, RemoteResource resource);

    ResourceTracker& tracker_;
    const std::filesystem::path file_;
    RemoteResource resource_;
    bool may_exist_ = true;
  };

  // What is in the folder `records` is orphaned. `cache` has the folders of cached snapshots.
  ResourceTracker(const Lifecycle& lifecycle, std::filesystem::path records,
                  std::filesystem::path cache);
  // Has a last, brief try at what is due.
  ~ResourceTracker();

  absl::StatusOr<std::unique_ptr<Handle>> Record(RemoteResource resource);

  // Tries now all that is due, and the sandboxes kept before `cutoff`. Gives the number of those.
  absl::StatusOr<int> Prune(absl::Time cutoff);
  // How many resources that are known to exist could not be removed yet.
  int Overdue();

 private:
  struct Orphan {
    RemoteResource resource;
    int failures = 0;
    absl::Time next_try = absl::InfinitePast();
  };
  struct SweepOptions {
    // Also those whose next try is later.
    bool ignore_backoff = false;
    absl::Time kept_before = absl::InfinitePast();
    std::stop_token stop;
  };

  bool IsDue(const Orphan& orphan, const SweepOptions& options) const;
  // Gives the number of kept sandboxes that went, or the first failure.
  absl::StatusOr<int> Sweep(const SweepOptions& options);
  // False: it was not found, but may yet appear.
  absl::StatusOr<bool> Remove(const RemoteResource& resource, const RetryPolicy& retry) const;
  absl::StatusOr<std::vector<std::string>> Identify(const RemoteResource& resource,
                                                    const RetryPolicy& retry) const;
  void SweepUntil(const std::stop_token& stop);

  const Lifecycle& lifecycle_;
  const std::filesystem::path records_;
  const std::filesystem::path cache_;

  std::mutex sweeping_;  // Held through a sweep, and taken before mutex_.
  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::map<std::filesystem::path, Orphan> orphans_;  // By file. Guarded by mutex_.
  bool has_new_orphan_ = false;                      // Guarded by mutex_.
  std::jthread sweeper_;
};

}  // namespace fixrunner::executor::tensorlake
