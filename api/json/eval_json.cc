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

Json DifferenceJson(const DifferingSample& one) {
  return Object()
      .Add("taskId", one.task->id())
      .Add("sample", one.number)
      .Add("runId", one.result->run_id())
      .Add("verdict", Name(one.result->verdict()))
      .Add("resolvedBySwebenchRules", ResolvedJson(*one.result))
      .Add("why", one.why);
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

Json EvalJson(const v1::Eval& eval) {
  if (eval.tasks().empty()) return SummaryOf(eval);
  Json invalid = Json::array();
  Json results = Json::array();
  for (const v1::TaskResult& task : eval.tasks()) {
    if (!task.invalid_reason().empty()) {
      invalid.push_back(Object().Add("taskId", task.id()).Add("reason", task.invalid_reason()));
    }
    int number = 0;
    for (const v1::SampleResult& sample : task.samples()) {
      results.push_back(Object()
                            .Add("taskId", task.id())
                            .Add("sample", ++number)
                            .Add("runId", TextOrNull(sample.run_id()))
                            .Add("verdict", Name(sample.verdict()))
                            .Add("resolvedBySwebenchRules", ResolvedJson(sample))
                            .Add("swebench", GradeJson(sample))
                            .AddUnlessNull("harbor", HarborJson(sample))
                            .Add("message", TextOrNull(sample.message()))
                            .Add("usage", UsageOf(sample.usage()))
                            .Add("durationMs", sample.duration_ms()));
    }
  }
  return SummaryOf(eval)
      .Add("invalidTasks", std::move(invalid))
      .Add("differences", Each(DifferingSamples(eval), DifferenceJson))
      .Add("results", std::move(results));
}

Json FlipJson(const v1::EvalComparison::Flip& flip) {
  return Object().Add("taskId", flip.task_id()).Add("a", flip.a()).Add("b", flip.b());
}

}  // namespace

std::string ToJson(const v1::Eval& eval, JsonLayout layout) {
  return Print(EvalJson(eval), layout);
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
