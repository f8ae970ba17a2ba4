#pragma once

#include "orchestrator/runs/repair_loop.h"

namespace fixrunner::orchestrator {

// Makes the placement that of the task's container.
void PlaceHarborTask(const v1::HarborTask& harbor, v1::Placement& placement);

// Has the job's engine work in a container, and then the task's verifier judge that. `files` is the
// task's own tree. Stores the run's `harbor`.
absl::StatusOr<Conclusion> RunHarborTrial(const Job& job, const Tree& files,
                                          const EngineFactory& make_engine,
                                          const RunSettings& settings, Steps& steps,
                                          Journal& journal, RunStore& store);

}  // namespace fixrunner::orchestrator
