#pragma once

#include <vector>

#include "fixrunner/v1/evaluation.pb.h"
#include "orchestrator/intake/intake.h"

namespace fixrunner::orchestrator {

// Checks all that can be checked before anything runs, and gives the plan with its defaults. Fails
// as StartEval does.
absl::StatusOr<v1::EvalPlan> AdmitEval(v1::EvalPlan plan, const std::vector<v1::EvalTask>& tasks,
                                       const Policy& policy, int default_jobs, Intake& intake);

// Whether a task that the owner gave would run the same under a network client's policy.
// PERMISSION_DENIED says why not.
absl::Status CheckRunsAlike(const v1::EvalPlan& plan, const v1::EvalTask& task,
                            const Policy& policy, Intake& intake);

}  // namespace fixrunner::orchestrator
