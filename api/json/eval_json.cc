#include "api/json/eval_json.h"

#include "api/json/building.h"

namespace fixrunner {
namespace {

using namespace json;  // NOLINT(google-build-using-namespace)

Json EstimateJson(const v1::Estimate& estimate) {
  return Object()
      .Add("value", estimate.value())
      .Add("low", estimate.low())
      .Add("high", estimate.high());
}

Json RateJson(const v1::EvalStatistics& statistics) {
  if (statistics.has_resolve_rate()) return EstimateJson(statistics.resolve_rate());
  return Object().Add("value", nullptr).Add("low", 0).Add("high", 1);
}

Json PassAtKJson(const v1::EvalStatistics& statistics) {
  Json chances = Json::object();
  for (const double chance : statistics.pass_at_k()) {
    chances.emplace(std::to_string(chances.size() + 1), chance);
  }
  return chances;
}

Json VerdictsJson(const v1::EvalStatistics& statistics) {
  Json counts = Json::object();
  for (const auto& count : statistics.verdicts())
    counts[EnumName(count.verdict())] = count.samples();
  return counts;
}

Json ScoreJson(const v1::SwebenchScore& score) {
  if (score.rows() == 0) return nullptr;
  return Object()
      .Add("rows", score.rows())
      .Add("resolved", score.resolved_rows())
      .Add("resolveRate", EstimateJson(score.resolve_rate()))
      .Add("differing", score.differing_samples());
}

Json HarborScoreJson(const v1::EvalStatistics& statistics) {
  if (!statistics.has_harbor()) return nullptr;
  const v1::HarborScore& score = statistics.harbor();
  return Object()
      .Add("meanReward", score.has_mean_reward() ? Json(score.mean_reward()) : Json())
      .Add("unrewardedSamples", score.unrewarded_samples())
      .Add("meanRewardWithZeros",
           score.has_mean_reward_with_zeros() ? Json(score.mean_reward_with_zeros()) : Json());
}

Object SummaryOf(const v1::Eval& eval) {
  const v1::RunRequest& run = eval.plan().run();
  const v1::EvalStatistics& statistics = eval.statistics();
  return Object()
      .Add("id", eval.id())
      .Add("name", TextOrNull(eval.plan().name()))
      .Add("state", Name(eval.state()))
      .Add("engine", Name(run.engine()))
      .Add("model", TextOrNull(run.model()))
      .Add("agent", run.has_agent() ? Texts(run.agent().words()) : Json())
      .Add("runner", Name(run.runner()))
      .Add("samples", eval.plan().samples())
      .Add("jobs", eval.plan().jobs())
      .Add("confirm", run.confirm())
      .Add("maxAttempts", run.max_attempts())
      .Add("createdAt", TimeJson(eval.created_at()))
      .Add("updatedAt", TimeJson(eval.updated_at()))
      .Add("progress",
           Object()
               .Add("ended", statistics.ended_samples())
               .Add("judged", JudgedSamples(statistics))
               .Add("total", statistics.samples())
               .Add("secondsLeft", eval.has_seconds_left() ? Json(eval.seconds_left()) : Json()))
      .Add("tasks", statistics.tasks())
      .Add("counted", statistics.counted_tasks())
      .Add("resolved", statistics.resolved_tasks())
      .Add("invalid", statistics.invalid_tasks())
      .Add("infraErrors", statistics.infra_errors())
      .Add("resolveRate", RateJson(statistics))
      .Add("swebench", ScoreJson(statistics.swebench()))
      .AddUnlessNull("harbor", HarborScoreJson(statistics))
      .Add("passAtK", PassAtKJson(statistics))
      .Add("verdicts", VerdictsJson(statistics))
      .Add("usage", UsageOf(statistics.usage()))
      .Add("runTimeMs", statistics.run_time_ms());
}

// The lists that an evaluation's tasks, or its changes, add to its summary.
struct ResultLists {
  void AddSample(const std::string& task_id, int number, const v1::SampleResult& sample) {
    results.push_back(Object()
                          .Add("taskId", task_id)
                          .Add("sample", number)
                          .Add("runId", TextOrNull(sample.run_id()))
                          .Add("verdict", Name(sample.verdict()))
                          .Add("resolvedBySwebenchRules", ResolvedJson(sample))
                          .Add("swebench", GradeJson(sample))
                          .AddUnlessNull("harbor", HarborJson(sample))
                          .Add("message", TextOrNull(sample.message()))
                          .Add("usage", UsageOf(sample.usage()))
                          .Add("durationMs", sample.duration_ms()));
    if (const std::optional<std::string> why = WhyResultsDiffer(sample)) {
      differences.push_back(Object()
                                .Add("taskId", task_id)
                                .Add("sample", number)
                                .Add("runId", sample.run_id())
                                .Add("verdict", Name(sample.verdict()))
                                .Add("resolvedBySwebenchRules", ResolvedJson(sample))
                                .Add("why", *why));
    }
  }

  void AddInvalid(const std::string& task_id, const std::string& reason) {
    if (!reason.empty()) invalid.push_back(Object().Add("taskId", task_id).Add("reason", reason));
  }

  Json invalid = Json::array();
  Json differences = Json::array();
  Json results = Json::array();
};

Json WithResults(const v1::Eval& eval) {
  ResultLists lists;
  for (const v1::TaskResult& task : eval.tasks()) {
    lists.AddInvalid(task.id(), task.invalid_reason());
    int number = 0;
    for (const v1::SampleResult& sample : task.samples())
      lists.AddSample(task.id(), ++number, sample);
  }
  for (const v1::ResultChange& change : eval.changes()) {
    lists.AddInvalid(change.task_id(), change.result().invalid_reason());
    if (change.sample() > 0) lists.AddSample(change.task_id(), change.sample(), change.result());
  }
  return SummaryOf(eval)
      .Add("warnings", Texts(eval.warnings()))
      .Add("revision", eval.revision())
      .Add("more", eval.more())
      .Add("invalidTasks", std::move(lists.invalid))
      .Add("differences", std::move(lists.differences))
      .Add("results", std::move(lists.results));
}

Json EvalJson(const v1::Eval& eval) {
  if (eval.tasks().empty()) return SummaryOf(eval);
  return WithResults(eval);
}

Json FlipJson(const v1::EvalComparison::Flip& flip) {
  return Object()
      .Add("taskId", flip.task_id())
      .Add("a", flip.a())
      .Add("b", flip.b())
      .Add("runA", TextOrNull(flip.run_a()))
      .Add("runB", TextOrNull(flip.run_b()));
}

}  // namespace

std::string ToJson(const v1::Eval& eval, JsonLayout layout) {
  return Print(EvalJson(eval), layout);
}

std::string PartToJson(const v1::Eval& eval) {
  return Print(WithResults(eval), JsonLayout::kOneLine);
}

std::string ToJson(const v1::ListEvalsResponse& page, JsonLayout layout) {
  return Print(Object()
                   .Add("evals", Each(page.evals(), EvalJson))
                   .Add("nextCursor", TextOrNull(page.next_cursor())),
               layout);
}

std::string ToJson(const v1::EvalComparison& comparison, JsonLayout layout) {
  return Print(Object()
                   .Add("a", EvalJson(comparison.a()))
                   .Add("b", EvalJson(comparison.b()))
                   .Add("pairedTasks", comparison.paired_tasks())
                   .Add("unpairedTasks", comparison.unpaired_tasks())
                   .Add("rateA", EstimateJson(comparison.rate_a()))
                   .Add("rateB", EstimateJson(comparison.rate_b()))
                   .Add("difference", EstimateJson(comparison.difference()))
                   .Add("betterInA", Each(comparison.better_in_a(), FlipJson))
                   .Add("betterInB", Each(comparison.better_in_b(), FlipJson))
                   .Add("pValue", comparison.p_value())
                   .Add("significant", comparison.significant())
                   .Add("conclusion", comparison.conclusion()),
               layout);
}

}  // namespace fixrunner
