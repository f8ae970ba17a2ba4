#pragma once

#include "orchestrator/runs/repair_loop.h"

namespace fixrunner::orchestrator {

// Takes the request's issue to a fix and the tests that prove it, with each of its candidates. If
// the task has hidden tests, they judge the chosen fix, and nothing else depends on them. `spent`
// is what the run used before a restart.
absl::StatusOr<Conclusion> ResolveIssue(const Baseline& baseline, const EngineFactory& make_engine,
                                        const v1::Usage& spent, Steps& steps, Journal& journal);

}  // namespace fixrunner::orchestrator
