#pragma once

#include "orchestrator/intake/intake.h"
#include "orchestrator/runs/baseline.h"
#include "orchestrator/runs/repairer.h"
#include "orchestrator/runs/run_queue.h"
#include "orchestrator/store/eval_store.h"

namespace fixrunner::orchestrator {

// What evaluations work with. All of it must outlive them.
struct EvalFacilities {
  EvalStore& evals;
  RunStore& runs;
  Intake& intake;
  RunQueue& queue;
  BaselineCache& baselines;
  // For the images of SWE-bench rows.
  Repairer::TakeSlot take_slot;
};

}  // namespace fixrunner::orchestrator
