#include "orchestrator/evals/statistics/tally.h"

#include <algorithm>
#include <limits>
#include <map>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "api/rules/evaluation.h"
#include "api/rules/usage.h"
#include "common/text.h"
#include "orchestrator/evals/statistics/estimates.h"

namespace fixrunner::orchestrator {
namespace {

constexpr double kSignificance = 0.05;

struct Score {
  // Of its first `limit` judged samples.
  explicit Score(const v1::TaskResult& task, int limit = std::numeric_limits<int>::max()) {
    if (!task.invalid_reason().empty()) return;
    for (const v1::SampleResult& sample : task.samples()) {
      if (judged == limit) break;
      judged += IsJudged(sample.verdict()) ? 1 : 0;
      fixed += sample.verdict() == v1::VERDICT_FIXED ? 1 : 0;
    }
  }

  bool counts() const { return judged > 0; }
  double rate() const { return static_cast<double>(fixed) / judged; }

  int judged = 0;
  int fixed = 0;
};

void CountSamples(const v1::Eval& eval, v1::EvalStatistics& statistics) {
  std::map<v1::Verdict, int> verdicts;
  for (const v1::TaskResult& task : eval.tasks()) {
    for (const v1::SampleResult& sample : task.samples()) {
      statistics.set_samples(statistics.samples() + 1);
      AddUsage(sample.usage(), *statistics.mutable_usage());
      statistics.set_run_time_ms(statistics.run_time_ms() + sample.duration_ms());
      if (sample.verdict() == v1::VERDICT_UNSPECIFIED) continue;
      statistics.set_ended_samples(statistics.ended_samples() + 1);
      if (task.invalid_reason().empty()) ++verdicts[sample.verdict()];
    }
  }
  for (const auto& [verdict, samples] : verdicts) {
    v1::EvalStatistics::VerdictCount& count = *statistics.add_verdicts();
    count.set_verdict(verdict);
    count.set_samples(samples);
    if (verdict == v1::VERDICT_INFRA_ERROR) statistics.set_infra_errors(samples);
  }
}

// Each k is over the tasks that have that many judged samples.
void AddPassAtK(const std::vector<Score>& scores, v1::EvalStatistics& statistics) {
  std::vector<std::pair<double, int>> sums;
  for (const Score& score : scores) {
    const std::vector<double> chances = PassAtK(score.judged, score.fixed);
    if (sums.size() < chances.size()) sums.resize(chances.size());
    for (size_t i = 0; i < chances.size(); ++i) {
      sums[i].first += chances[i];
      ++sums[i].second;
    }
  }
  for (const auto& [sum, tasks] : sums) statistics.add_pass_at_k(sum / tasks);
}

v1::SwebenchScore ScoreBySwebenchRules(const v1::Eval& eval) {
  std::vector<double> rates;
  for (const v1::TaskResult& task : eval.tasks()) {
    const auto resolved = std::ranges::count_if(task.samples(), [](const auto& sample) {
      return ResolvedBySwebenchRules(sample).value_or(false);
    });
    if (resolved > 0) rates.push_back(static_cast<double>(resolved) / task.samples_size());
  }
  v1::SwebenchScore score;
  score.set_rows(eval.swebench_rows());
  score.set_resolved_rows(static_cast<int>(rates.size()));
  rates.resize(eval.swebench_rows());
  *score.mutable_resolve_rate() = MeanRate(rates);
  score.set_differing_samples(static_cast<int>(DifferingSamples(eval).size()));
  return score;
}

std::string Conclude(const v1::EvalComparison& comparison) {
  const int a = comparison.better_in_a_size();
  const int b = comparison.better_in_b_size();
  if (a + b == 0) {
    return absl::StrCat("A and B did the same on each of the ",
                        Counted(comparison.paired_tasks(), "shared task"),
                        ", so nothing here tells them apart.");
  }
  const std::string split = absl::StrFormat(
      "A did better on %s and B on %d (p %s)", Counted(a, "task"), b,
      comparison.p_value() < 0.001 ? "< 0.001" : absl::StrFormat("= %.3f", comparison.p_value()));
  if (!comparison.significant()) return absl::StrCat("The difference may be noise: ", split, ".");
  return absl::StrCat(a > b ? "A" : "B", " is better, by more than noise would explain: ", split,
                      ".");
}

}  // namespace

v1::EvalStatistics Tally(const v1::Eval& eval) {
  v1::EvalStatistics statistics;
  statistics.set_tasks(eval.tasks_size());
  CountSamples(eval, statistics);
  std::vector<Score> scores;
  std::vector<double> rates;
  for (const v1::TaskResult& task : eval.tasks()) {
    if (!task.invalid_reason().empty())
      statistics.set_invalid_tasks(statistics.invalid_tasks() + 1);
    const Score score(task);
    if (!score.counts()) continue;
    scores.push_back(score);
    rates.push_back(score.rate());
    if (score.fixed > 0) statistics.set_resolved_tasks(statistics.resolved_tasks() + 1);
  }
  statistics.set_counted_tasks(static_cast<int>(scores.size()));
  if (!rates.empty()) *statistics.mutable_resolve_rate() = MeanRate(rates);
  AddPassAtK(scores, statistics);
  if (eval.swebench_rows() > 0) *statistics.mutable_swebench() = ScoreBySwebenchRules(eval);
  return statistics;
}

absl::StatusOr<v1::EvalComparison> Compare(v1::Eval a, v1::Eval b) {
  std::map<std::string, const v1::TaskResult*> tasks_of_b;
  for (const v1::TaskResult& task : b.tasks()) tasks_of_b.emplace(task.id(), &task);
  v1::EvalComparison comparison;
  std::vector<double> rates_a;
  std::vector<double> rates_b;
  std::vector<double> differences;
  int all_tasks = b.tasks_size();
  for (const v1::TaskResult& task : a.tasks()) {
    const auto other = tasks_of_b.find(task.id());
    if (other == tasks_of_b.end()) {
      ++all_tasks;
      continue;
    }
    // With unequal numbers of samples, equal engines would not win equally often.
    const int samples = std::min(Score(task).judged, Score(*other->second).judged);
    if (samples == 0) continue;
    rates_a.push_back(Score(task, samples).rate());
    rates_b.push_back(Score(*other->second, samples).rate());
    differences.push_back(rates_a.back() - rates_b.back());
    if (differences.back() == 0) continue;
    v1::EvalComparison::Flip& flip =
        differences.back() > 0 ? *comparison.add_better_in_a() : *comparison.add_better_in_b();
    flip.set_task_id(task.id());
    flip.set_a(rates_a.back());
    flip.set_b(rates_b.back());
  }
  if (differences.empty()) {
    return absl::FailedPreconditionError(
        "the two evaluations share no task id that is valid and judged in both");
  }

  comparison.set_paired_tasks(static_cast<int>(differences.size()));
  comparison.set_unpaired_tasks(all_tasks - comparison.paired_tasks());
  *comparison.mutable_rate_a() = MeanRate(rates_a);
  *comparison.mutable_rate_b() = MeanRate(rates_b);
  *comparison.mutable_difference() = MeanDifference(differences);
  comparison.set_p_value(
      McNemarExact(comparison.better_in_a_size(), comparison.better_in_b_size()));
  // Many small wins may be outweighed by a few large losses.
  const bool interval_agrees = comparison.better_in_a_size() > comparison.better_in_b_size()
                                   ? comparison.difference().low() > 0
                                   : comparison.difference().high() < 0;
  comparison.set_significant(comparison.p_value() < kSignificance && interval_agrees);
  comparison.set_conclusion(Conclude(comparison));
  a.clear_tasks();
  b.clear_tasks();
  *comparison.mutable_a() = std::move(a);
  *comparison.mutable_b() = std::move(b);
  return comparison;
}

}  // namespace fixrunner::orchestrator
