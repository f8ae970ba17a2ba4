#pragma once

#include "absl/status/statusor.h"
#include "fixrunner/v1/evaluation.pb.h"

namespace fixrunner::orchestrator {

// It needs the evaluations' tasks. FAILED_PRECONDITION: no task counts in both.
absl::StatusOr<v1::EvalComparison> Compare(v1::Eval a, v1::Eval b);

}  // namespace fixrunner::orchestrator
