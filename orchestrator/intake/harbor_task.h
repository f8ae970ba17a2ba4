#pragma once

#include "orchestrator/intake/policy.h"
#include "orchestrator/store/run_store.h"
#include "orchestrator/trees/tree.h"

namespace fixrunner::orchestrator {

// Makes the job a Harbor task's, or says why that cannot be run. `files` is its source, and
// `granted` the variables of AGENT_ENV.
absl::Status CompleteHarborJob(Job& job, const v1::HarborTask& harbor, const Tree& files,
                               const Policy& policy, const KeyValues& granted);

}  // namespace fixrunner::orchestrator
