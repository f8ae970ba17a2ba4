#pragma once

#include <cstdint>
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

}  // namespace fixrunner
