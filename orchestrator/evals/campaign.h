#pragma once

#include <condition_variable>
#include <deque>
#include <memory>
#include <mutex>
#include <stop_token>

#include "orchestrator/evals/sampler.h"

namespace fixrunner::orchestrator {

// One pass over an evaluation's samples that are not judged yet. Tasks are opened in order, and
// only when no sample is ready, so that few sources and snapshots are in use at a time.
class Campaign {
 public:
  // `eval` has its stored results.
  Campaign(const EvalFacilities& facilities, v1::Eval eval, Policy policy, std::stop_token stop);

  // Keeps the plan's number of jobs in the queue until all is done, or `stop` comes.
  // An error: the store failed. Call once.
  absl::Status Run();

 private:
  struct Sample {
    std::shared_ptr<const OpenTask> task;
    int number = 0;
  };

  void Work();
  // Gives the task's samples that need a run, once it has passed its check.
  absl::StatusOr<std::vector<Sample>> Open(int position);
  // Both clear the image of a SWE-bench row that must do without it.
  absl::StatusOr<PreparedJob> Prepare(v1::EvalTask& task);
  absl::StatusOr<PreparedJob> TryToPrepare(v1::EvalTask& task);
  std::shared_ptr<SharedTests> BaselineOf(const Job& job);
  // Stores what ended these samples before they got runs of their own.
  absl::Status EndAll(const OpenTask& open, const std::vector<int>& samples,
                      const v1::SampleResult& cause);

  const EvalFacilities facilities_;
  const v1::Eval eval_;
  const Policy policy_;
  const std::stop_token stop_;
  Sampler sampler_;

  std::mutex mutex_;  // Guards what follows.
  std::condition_variable changed_;
  std::deque<Sample> ready_;
  int next_task_ = 0;
  int opening_ = 0;
  absl::Status failure_;
  // The latest, held for tasks that differ only in their patches.
  std::deque<std::shared_ptr<SharedTests>> baselines_;
};

}  // namespace fixrunner::orchestrator
