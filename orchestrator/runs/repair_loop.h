#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "orchestrator/runs/baseline.h"
#include "orchestrator/runs/verify.h"

namespace fixrunner::orchestrator {

using EngineFactory = std::function<std::unique_ptr<Engine>(EngineContext)>;

struct LoopStart {
  // With no change.
  Standing standing;
  // If the engine offers nothing, its reason follows that message, and does not replace it.
  bool keeps_message = false;
  // The offer that a restart cut short. It is verified before the engine is asked.
  std::optional<Offer> recovered;
};

// Asks the engine for changes, and verifies each, until one is a fix or no test run is left.
absl::StatusOr<Standing> RepairLoop(
    LoopStart start, Engine& engine,
    const std::function<absl::StatusOr<Standing>(const Offer&)>& verify, Steps& steps,
    Journal& journal);

// For a run whose budget ran out, and had partly gone on work that a restart lost.
absl::Status BudgetLostError();

// Has each of the request's candidates repair the baseline's failing tests. `spent` is what the run
// used before a restart.
absl::StatusOr<Conclusion> Repair(const Baseline& baseline, const EngineFactory& make_engine,
                                  const v1::Usage& spent, Steps& steps, Journal& journal);

}  // namespace fixrunner::orchestrator
