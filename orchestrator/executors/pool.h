#pragma once

#include <atomic>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "absl/time/time.h"
#include "orchestrator/executors/discovery.h"

namespace fixrunner::orchestrator {

struct SlotRequest {
  // Gives the snapshot that the run would start from. Called only if there is a choice.
  std::function<v1::LeaseSnapshotRequest()> snapshot;
  // It gives way to the runs that someone is waiting for.
  bool is_batch = false;
};

struct PoolStats {
  int ready = 0;
  int draining = 0;
  int unreachable = 0;
  // Runs that have an executor, and runs that wait for a free slot.
  int placed = 0;
  int waiting = 0;
};

// The executors, and the runs that each has been given. It connects when it is first used.
// Thread-safe. Its calls may fail with:
//   UNAVAILABLE  no executor that takes work has answered in time.
//   CANCELLED    `stop` was requested.
//   INTERNAL     they refuse the token.
class ExecutorPool {
 public:
  // How long new work waits for an executor that is starting or restarting.
  static constexpr absl::Duration kRestartTimeout = absl::Seconds(10);

  using Endpoints = std::vector<std::shared_ptr<const Endpoint>>;
  // Holds one of the executor's slots. The pool must outlive it.
  using Slot = std::shared_ptr<Executor>;

  // `targets` is as EXECUTORS has it.
  ExecutorPool(std::string targets, ExecutorAccess access)
      : targets_(std::move(targets)), access_(std::move(access)) {}

  // Those that take work, once each, the least busy first. Never empty.
  absl::StatusOr<Endpoints> Answering(absl::Duration timeout, const std::stop_token& stop = {});
  // Of any one, since they are expected to be alike. Just after a miss it does not wait again.
  absl::StatusOr<v1::DescribeResponse> Describe(const v1::DescribeRequest& request,
                                                absl::Duration timeout);
  // Waits its turn for as long as all slots are taken.
  absl::StatusOr<Slot> TakeSlot(const SlotRequest& request, const std::stop_token& stop);
  PoolStats Count();

 private:
  struct ReadyExecutor {
    std::shared_ptr<const Endpoint> endpoint;
    v1::CapacityState state;
    int taken = 0;
  };
  struct View {
    // Not draining, once each, the least busy first.
    std::vector<ReadyExecutor> ready;
    // Why there are none.
    absl::Status why_none;
    PoolStats stats;
    int64_t changes = 0;
  };

  // These take mutex_, and must be called without it: letting go of an endpoint waits for its
  // thread.
  View CurrentView();
  // A run outwaits a drain, since an executor is likely to come back after it.
  absl::StatusOr<View> AwaitReadyForRun(const std::stop_token& stop);
  absl::StatusOr<View> AwaitReady(absl::Duration timeout, const std::stop_token& stop);
  void AwaitChange(const View& since, absl::Duration timeout, const std::stop_token& stop);
  void Change(const std::function<void()>& edit);

  const std::string targets_;
  const ExecutorAccess access_;

  std::mutex mutex_;  // Guards the next five.
  std::condition_variable_any changed_;
  int64_t changes_ = 0;
  int64_t tickets_ = 0;
  // Whether it is a batch run, and its ticket.
  std::set<std::pair<bool, int64_t>> queue_;
  // By the executor's instance id.
  std::multiset<std::string> slots_;

  std::atomic<int64_t> last_miss_millis_ = 0;
  std::once_flag started_;
  std::optional<Discovery> discovery_;
};

}  // namespace fixrunner::orchestrator
