#include "orchestrator/evals/statistics/comparison.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "api/rules/evaluation.h"
#include "common/status.h"
#include "common/text.h"
#include "orchestrator/evals/statistics/estimates.h"

namespace fixrunner::orchestrator {
namespace {

constexpr double kSignificance = 0.05;

// A sample with no reward is a loss here, so that breaking the verifier hides none.
Score ScoreOf(const v1::TaskResult& task) {
  if (!task.invalid_reason().empty()) return {};
  const auto verdict = &v1::SampleResult::verdict;
  return {static_cast<int>(std::ranges::count(task.samples(), v1::VERDICT_FIXED, verdict)),
          static_cast<int>(std::ranges::count_if(task.samples(), IsJudged, verdict))};
}

std::string TellingRun(const v1::TaskResult& task, bool is_better) {
  for (const v1::SampleResult& sample : task.samples()) {
    const bool tells =
        IsJudged(sample.verdict()) && (sample.verdict() == v1::VERDICT_FIXED) == is_better;
    if (tells && !sample.run_id().empty()) return sample.run_id();
  }
  return "";
}

absl::Status WhyUnpaired(const v1::Eval& a, const v1::Eval& b, int shared) {
  if (shared > 0) {
    return FailedPrecondition("the two evaluations share ", Counted(shared, "task id"),
                              ", but none is valid and judged in both");
  }
  return FailedPrecondition("the two evaluations share no task id: A's begin with ",
                            Quoted(a.tasks(0).id()), " and B's with ", Quoted(b.tasks(0).id()));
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
  return absl::StrCat(comparison.difference().value() > 0 ? "A" : "B",
                      " is better, by more than noise would explain: ", split, ".");
}

// `chances` has, for each task on which the sides differ, A's chance to be ahead by luck.
void TestSignificance(const std::vector<double>& chances, v1::EvalComparison& comparison) {
  const int wins = comparison.better_in_a_size();
  comparison.set_p_value(SignTest(wins, chances));
  // Many small wins may be outweighed by a few large losses.
  const bool interval_agrees = wins > std::accumulate(chances.begin(), chances.end(), 0.0)
                                   ? comparison.difference().low() > 0
                                   : comparison.difference().high() < 0;
  comparison.set_significant(comparison.p_value() < kSignificance && interval_agrees);
  comparison.set_conclusion(Conclude(comparison));
}

}  // namespace

absl::StatusOr<v1::EvalComparison> Compare(v1::Eval a, v1::Eval b) {
  std::map<std::string, const v1::TaskResult*> tasks_of_b;
  for (const v1::TaskResult& task : b.tasks()) tasks_of_b.emplace(task.id(), &task);
  v1::EvalComparison comparison;
  std::vector<double> rates_a;
  std::vector<double> rates_b;
  std::vector<double> differences;
  std::vector<double> chances;
  int shared = 0;
  for (const v1::TaskResult& task : a.tasks()) {
    const auto other = tasks_of_b.find(task.id());
    if (other == tasks_of_b.end()) continue;
    ++shared;
    const Score score_a = ScoreOf(task);
    const Score score_b = ScoreOf(*other->second);
    if (score_a.samples == 0 || score_b.samples == 0) continue;
    rates_a.push_back(score_a.rate());
    rates_b.push_back(score_b.rate());
    differences.push_back(score_a.rate() - score_b.rate());
    if (differences.back() == 0) continue;
    chances.push_back(ChanceToLead(score_a, score_b));
    const bool a_leads = differences.back() > 0;
    v1::EvalComparison::Flip& flip =
        a_leads ? *comparison.add_better_in_a() : *comparison.add_better_in_b();
    flip.set_task_id(task.id());
    flip.set_a(score_a.rate());
    flip.set_b(score_b.rate());
    flip.set_run_a(TellingRun(task, a_leads));
    flip.set_run_b(TellingRun(*other->second, !a_leads));
  }
  if (differences.empty()) return WhyUnpaired(a, b, shared);

  comparison.set_paired_tasks(static_cast<int>(differences.size()));
  comparison.set_unpaired_tasks(a.tasks_size() + b.tasks_size() - shared -
                                comparison.paired_tasks());
  *comparison.mutable_rate_a() = MeanRate(rates_a);
  *comparison.mutable_rate_b() = MeanRate(rates_b);
  *comparison.mutable_difference() = MeanDifference(differences);
  TestSignificance(chances, comparison);
  a.clear_tasks();
  b.clear_tasks();
  *comparison.mutable_a() = std::move(a);
  *comparison.mutable_b() = std::move(b);
  return comparison;
}

}  // namespace fixrunner::orchestrator
