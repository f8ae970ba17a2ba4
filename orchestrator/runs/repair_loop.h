#pragma once

#include <functional>
#include <memory>

#include "orchestrator/runs/baseline.h"

namespace fixrunner::orchestrator {

using EngineFactory = std::function<std::unique_ptr<Engine>(EngineContext)>;

// Asks an engine for changes to the baseline, and verifies each, until one is a fix or no test run
// is left. `spent` is what the run used before a restart.
absl::StatusOr<Conclusion> Repair(const Baseline& baseline, const EngineFactory& make_engine,
                                  const v1::Usage& spent, Steps& steps, Journal& journal);

}  // namespace fixrunner::orchestrator
