#pragma once

#include <functional>
#include <string>

#include "absl/status/statusor.h"
#include "fixrunner/stored/task.pb.h"
#include "fixrunner/v1/executor.pb.h"
#include "orchestrator/engines/agent_access.h"
#include "orchestrator/intake/policy.h"

namespace fixrunner::orchestrator {

// The model that the agent would get, or why this listener's clients cannot start it.
absl::StatusOr<std::string> AdmitNamedAgent(const AgentRecipe& agent, const std::string& model,
                                            const AgentAccess& access, const Policy& policy);

// Decides whether the task's agent is a name or a command line, and what it is granted. `describe`
// asks an executor, and gives an empty answer if there is none.
absl::Status SettleAgent(
    stored::Task& task, const AgentAccess& access, const Policy& policy,
    const std::function<v1::DescribeResponse(const v1::DescribeRequest&)>& describe);

}  // namespace fixrunner::orchestrator
