#pragma once

#include "api/json/public_json.h"
#include "fixrunner/v1/evaluation.pb.h"

namespace fixrunner {

// It has `results`, `invalidTasks` and `differences` if the evaluation has its tasks.
std::string ToJson(const v1::Eval& eval, JsonLayout layout = JsonLayout::kOneLine);
// A page of it, or its changes. It has those keys even if they are empty.
std::string PartToJson(const v1::Eval& eval);
// {"evals": [...], "nextCursor": ...}
std::string ToJson(const v1::ListEvalsResponse& page, JsonLayout layout = JsonLayout::kOneLine);
std::string ToJson(const v1::EvalComparison& comparison, JsonLayout layout = JsonLayout::kOneLine);

}  // namespace fixrunner
