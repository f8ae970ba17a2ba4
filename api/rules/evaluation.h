#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "api/rules/run_request.h"
#include "fixrunner/v1/evaluation.pb.h"

namespace fixrunner {

inline constexpr int64_t kMaxEvalRuns = 100'000;
inline constexpr int64_t kMaxEvalBytes = int64_t{1} << 30;
// A task travels in one message.
inline constexpr size_t kMaxTaskBytes = 64 << 20;

// The rules that each can be held to by itself.
std::vector<FieldProblem> FindProblems(const v1::EvalPlan& plan);
std::vector<FieldProblem> FindProblems(const v1::EvalTask& task);

// Its `tests`, or else the lists of its SWE-bench row.
v1::NamedTests NamedTestsOf(const v1::EvalTask& task);

// The request that a task's runs share. An engine that takes a diff is ENGINE_NONE in it.
v1::RunRequest RequestOf(const v1::EvalPlan& plan, const v1::EvalTask& task);

// Whether the verdict says anything about the engine.
bool IsJudged(v1::Verdict verdict);
// Whether it is part of a task's rate.
bool CountsInRate(v1::Verdict verdict);
// Those that have ended, and that a resumption would not run again.
int JudgedSamples(const v1::EvalStatistics& statistics);

// Of a Run or a SampleResult. No value unless it is of a SWE-bench row, and has ended.
template <typename Result>
std::optional<bool> ResolvedBySwebenchRules(const Result& result) {
  if (!result.has_swebench() || result.verdict() == v1::VERDICT_UNSPECIFIED) return std::nullopt;
  return IsJudged(result.verdict()) &&
         result.swebench().outcome() == v1::SwebenchGrade::OUTCOME_RESOLVED;
}

// If a sample is fixed or resolved, but not both: what the stricter of the two objects to.
std::optional<std::string> WhyResultsDiffer(const v1::SampleResult& result);

// Such a sample. It points into its evaluation.
struct DifferingSample {
  const v1::TaskResult* task;
  // From 1.
  int number;
  const v1::SampleResult* result;
  std::string why;
};
std::vector<DifferingSample> DifferingSamples(const v1::Eval& eval);

}  // namespace fixrunner
