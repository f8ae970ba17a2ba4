#pragma once

#include <stop_token>

#include "orchestrator/engines/engine.h"
#include "orchestrator/executors/pool.h"
#include "orchestrator/runs/grading.h"
#include "orchestrator/runs/key_locks.h"
#include "orchestrator/runs/steps.h"
#include "orchestrator/store/run_store.h"
#include "orchestrator/trees/tree_store.h"

namespace fixrunner::orchestrator {

// Carries out jobs, any number at once. What it is given must outlive it.
class Repairer {
 public:
  // Has the contract of ExecutorPool::TakeSlot.
  using TakeSlot =
      std::function<absl::StatusOr<std::shared_ptr<Executor>>(const SlotRequest&, std::stop_token)>;
  using MakeEngine = std::function<std::unique_ptr<Engine>(EngineContext)>;

  Repairer(RunStore& store, const TreeStore& trees, TakeSlot take_slot, MakeEngine make_engine,
           RunSettings settings)
      : store_(store),
        trees_(trees),
        take_slot_(std::move(take_slot)),
        make_engine_(std::move(make_engine)),
        settings_(settings) {}

  // Records the run's attempts, and leaves it to the caller to end the run. Every workspace is
  // released before this returns.
  //   CANCELLED    `stop` was requested.
  //   UNAVAILABLE  the executor was lost, and beginning again may work.
  absl::StatusOr<Conclusion> Repair(const Grading& grading, const Job& job, std::stop_token stop);

 private:
  RunStore& store_;
  const TreeStore& trees_;
  const TakeSlot take_slot_;
  const MakeEngine make_engine_;
  const RunSettings settings_;
  KeyLocks install_locks_;
};

}  // namespace fixrunner::orchestrator
