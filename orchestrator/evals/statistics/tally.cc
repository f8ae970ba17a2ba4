#include "orchestrator/evals/statistics/tally.h"

#include <algorithm>
#include <vector>

#include "api/rules/evaluation.h"
#include "api/rules/usage.h"
#include "orchestrator/evals/statistics/estimates.h"

namespace fixrunner::orchestrator {

void Sums::Add(const v1::TaskResult& task) {
  const bool is_valid = task.invalid_reason().empty();
  int counted = 0;
  int fixed = 0;
  int resolved = 0;
  for (const v1::SampleResult& sample : task.samples()) {
    AddUsage(sample.usage(), usage_);
    run_time_ms_ += sample.duration_ms();
    if (sample.verdict() == v1::VERDICT_UNSPECIFIED) continue;
    ++ended_samples_;
    if (is_valid) ++verdicts_[sample.verdict()];
    counted += CountsInRate(sample.verdict()) ? 1 : 0;
    fixed += sample.verdict() == v1::VERDICT_FIXED ? 1 : 0;
    resolved += ResolvedBySwebenchRules(sample).value_or(false) ? 1 : 0;
    differing_samples_ += WhyResultsDiffer(sample).has_value() ? 1 : 0;
    has_rewards_ |= sample.has_harbor();
  }
  ++tasks_;
  samples_ += task.samples_size();
  if (resolved > 0) resolved_.Add({static_cast<double>(resolved) / task.samples_size(), 1});
  if (!is_valid) {
    ++invalid_tasks_;
    return;
  }
  if (counted > 0) ++tasks_by_score_[{counted, fixed}];
  AddRewards(task);
}

void Sums::AddRewards(const v1::TaskResult& task) {
  Mean given;
  Mean with_zeros;
  for (const v1::SampleResult& sample : task.samples()) {
    if (!sample.has_harbor() || !IsJudged(sample.verdict())) continue;
    if (sample.harbor().has_reward()) given.Add({sample.harbor().reward(), 1});
    with_zeros.Add({sample.harbor().reward(), 1});
  }
  if (given.count > 0) reward_.Add({given.value(), 1});
  if (with_zeros.count > 0) reward_with_zeros_.Add({with_zeros.value(), 1});
}

void Sums::Add(const Sums& other) {
  tasks_ += other.tasks_;
  invalid_tasks_ += other.invalid_tasks_;
  samples_ += other.samples_;
  ended_samples_ += other.ended_samples_;
  run_time_ms_ += other.run_time_ms_;
  AddUsage(other.usage_, usage_);
  for (const auto& [verdict, samples] : other.verdicts_) verdicts_[verdict] += samples;
  for (const auto& [score, tasks] : other.tasks_by_score_) tasks_by_score_[score] += tasks;
  resolved_.Add(other.resolved_);
  differing_samples_ += other.differing_samples_;
  has_rewards_ |= other.has_rewards_;
  reward_.Add(other.reward_);
  reward_with_zeros_.Add(other.reward_with_zeros_);
}

void Sums::SetRates(v1::EvalStatistics& statistics) const {
  Mean rate;
  // Each k is over the tasks that have that many samples which count.
  std::vector<Mean> pass_at_k;
  for (const auto& [score, tasks] : tasks_by_score_) {
    const auto [counted, fixed] = score;
    rate.Add({static_cast<double>(tasks) * fixed / counted, tasks});
    if (fixed > 0) statistics.set_resolved_tasks(statistics.resolved_tasks() + tasks);
    const std::vector<double> chances = PassAtK(counted, fixed);
    pass_at_k.resize(std::max(pass_at_k.size(), chances.size()));
    for (size_t i = 0; i < chances.size(); ++i) pass_at_k[i].Add({tasks * chances[i], tasks});
  }
  statistics.set_counted_tasks(rate.count);
  if (rate.count > 0) *statistics.mutable_resolve_rate() = MeanRate(rate.sum, rate.count);
  for (const Mean& chance : pass_at_k) statistics.add_pass_at_k(chance.value());
}

v1::EvalStatistics Sums::Statistics(int swebench_rows) const {
  v1::EvalStatistics statistics;
  statistics.set_tasks(tasks_);
  statistics.set_invalid_tasks(invalid_tasks_);
  statistics.set_samples(samples_);
  statistics.set_ended_samples(ended_samples_);
  statistics.set_run_time_ms(run_time_ms_);
  *statistics.mutable_usage() = usage_;
  for (const auto& [verdict, samples] : verdicts_) {
    v1::EvalStatistics::VerdictCount& count = *statistics.add_verdicts();
    count.set_verdict(verdict);
    count.set_samples(samples);
    if (verdict == v1::VERDICT_INFRA_ERROR) statistics.set_infra_errors(samples);
    if (verdict == v1::VERDICT_NO_REWARD)
      statistics.mutable_harbor()->set_unrewarded_samples(samples);
  }
  SetRates(statistics);
  if (swebench_rows > 0) {
    v1::SwebenchScore& score = *statistics.mutable_swebench();
    score.set_rows(swebench_rows);
    score.set_resolved_rows(resolved_.count);
    *score.mutable_resolve_rate() = MeanRate(resolved_.sum, swebench_rows);
    score.set_differing_samples(differing_samples_);
  }
  if (has_rewards_) {
    v1::HarborScore& score = *statistics.mutable_harbor();
    if (reward_.count > 0) score.set_mean_reward(reward_.value());
    if (reward_with_zeros_.count > 0) score.set_mean_reward_with_zeros(reward_with_zeros_.value());
  }
  return statistics;
}

v1::EvalStatistics Tally(const v1::Eval& eval) {
  Sums sums;
  for (const v1::TaskResult& task : eval.tasks()) sums.Add(task);
  return sums.Statistics(eval.swebench_rows());
}

}  // namespace fixrunner::orchestrator
