#pragma once

#include <mutex>
#include <string>
#include <vector>

#include "orchestrator/evals/statistics/tally.h"
#include "orchestrator/store/eval_store.h"

namespace fixrunner::orchestrator {

// The statistics of an evaluation whose results keep changing. It holds the sums of blocks of
// tasks, and reads again only the blocks that have changed. Safe to use from any thread.
class LiveTally {
 public:
  // `eval` has its stored results. The store must outlive this.
  LiveTally(EvalStore& store, const v1::Eval& eval);

  absl::StatusOr<v1::EvalStatistics> Statistics();

 private:
  EvalStore& store_;
  const std::string id_;
  const int swebench_rows_;
  const int tasks_per_block_;

  std::mutex mutex_;  // Guards what follows.
  int64_t revision_;
  std::vector<Sums> blocks_;
};

}  // namespace fixrunner::orchestrator
