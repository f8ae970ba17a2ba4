#pragma once

#include <condition_variable>
#include <functional>
#include <map>
#include <mutex>
#include <stop_token>
#include <string>
#include <thread>
#include <vector>

#include "orchestrator/store/run_store.h"

namespace fixrunner::orchestrator {

// Takes the store's queued runs in arrival order, a bounded number at a time, and ends each one.
// Safe to use from any thread.
class RunQueue {
 public:
  // Has the contract of Repairer::Repair.
  using Work = std::function<absl::StatusOr<Conclusion>(const Job&, std::stop_token)>;

  // How often a run is begun again after a crash or a lost executor, before it is given up.
  static constexpr int kMaxRestarts = 3;

  RunQueue(RunStore& store, Work work) : store_(store), work_(std::move(work)) {}
  // Stops the runs in progress and puts them back in the queue.
  ~RunQueue();

  // Requeues what a crash left running, and starts the workers. Call once.
  absl::Status Start(int parallel_runs);
  // Call after enqueuing a run.
  void Wake();
  // Returns once the run has ended. One that had ended stays as it is.
  absl::Status Cancel(const std::string& id);
  // The workers leave an evaluation's runs alone. This carries one out on the caller's thread, and
  // returns when it has ended or is queued again. If `stop` cuts it short, `cancel` says which.
  absl::Status CarryOut(const Job& job, const Work& work, std::stop_token stop,
                        std::stop_token cancel);

 private:
  struct Active {
    std::stop_source stop;
    bool cancelled = false;
  };

  void WorkUntil(std::stop_token stop);
  // These two unlock `lock` for a time.
  void Perform(const Job& job, const Work& work, std::stop_token stop, std::stop_token cancel,
               std::unique_lock<std::mutex>& lock);
  void PauseAfter(const absl::Status& failure, std::stop_token stop,
                  std::unique_lock<std::mutex>& lock);
  absl::Status Settle(const std::string& id, const absl::StatusOr<Conclusion>& result,
                      bool cancelled, bool stopping);
  absl::Status RestartOrGiveUp(const std::string& id, absl::string_view cause);

  RunStore& store_;
  const Work work_;

  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::map<std::string, Active> active_;  // Guarded by mutex_, as is a run's leaving the queue.
  bool may_have_work_ = true;             // Guarded by mutex_.

  std::vector<std::jthread> workers_;
};

}  // namespace fixrunner::orchestrator
