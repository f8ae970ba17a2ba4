#pragma once

#include <atomic>
#include <cstdint>
#include <memory>

#include "fixrunner/v1/run.pb.h"

namespace fixrunner::orchestrator {

// What a run has used of its model's budget. Copies share their counts, so that one budget covers
// all its engines. Safe to use from any thread.
class Spending {
 public:
  struct Counts {
    std::atomic<int64_t> turns = 0;
    std::atomic<int64_t> tokens = 0;
    std::atomic<int64_t> microseconds = 0;
    std::atomic<double> cost_usd = 0;
  };

  Spending() = default;
  // Tokens and money hold across restarts, whereas turns and time start afresh.
  explicit Spending(const v1::Usage& before_restart) {
    counts_->tokens = before_restart.input_tokens() + before_restart.output_tokens();
    counts_->cost_usd = before_restart.cost_usd();
  }

  Counts* operator->() const { return counts_.get(); }

 private:
  std::shared_ptr<Counts> counts_ = std::make_shared<Counts>();
};

}  // namespace fixrunner::orchestrator
