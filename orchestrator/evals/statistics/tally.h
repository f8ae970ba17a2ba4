#pragma once

#include <map>
#include <utility>

#include "fixrunner/v1/evaluation.pb.h"

namespace fixrunner::orchestrator {

// What some tasks add up to. Its size does not grow with their number.
class Sums {
 public:
  void Add(const v1::TaskResult& task);
  void Add(const Sums& other);
  v1::EvalStatistics Statistics(int swebench_rows) const;

 private:
  // Over the tasks that have a value.
  struct Mean {
    void Add(const Mean& other) { *this = {sum + other.sum, count + other.count}; }
    double value() const { return sum / count; }

    double sum = 0;
    int count = 0;
  };

  void AddRewards(const v1::TaskResult& task);
  void SetRates(v1::EvalStatistics& statistics) const;

  int tasks_ = 0;
  int invalid_tasks_ = 0;
  int samples_ = 0;
  int ended_samples_ = 0;
  int64_t run_time_ms_ = 0;
  v1::Usage usage_;
  std::map<v1::Verdict, int> verdicts_;
  // The tasks that count, by how many of their samples do and how many are fixed.
  std::map<std::pair<int, int>, int> tasks_by_score_;
  // Of the rows that a sample resolved by SWE-bench's rule: the share that did.
  Mean resolved_;
  int differing_samples_ = 0;
  bool has_rewards_ = false;
  Mean reward_;
  Mean reward_with_zeros_;
};

// It needs the evaluation's tasks.
v1::EvalStatistics Tally(const v1::Eval& eval);

}  // namespace fixrunner::orchestrator
