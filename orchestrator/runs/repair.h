#pragma once

#include <stop_token>

#include "orchestrator/engines/engine_settings.h"
#include "orchestrator/runs/grading.h"
#include "orchestrator/runs/key_locks.h"
#include "orchestrator/runs/steps.h"
#include "orchestrator/store/run_store.h"
#include "orchestrator/trees/tree_store.h"

namespace fixrunner::orchestrator {

class ExecutorPool;

// Carries out jobs, any number at once. What it is given must outlive it.
class Repairer {
 public:
  Repairer(RunStore& store, const TreeStore& trees, ExecutorPool& executors, RunSettings settings,
           const EngineSettings& engines)
      : store_(store),
        trees_(trees),
        executors_(executors),
        settings_(settings),
        engines_(engines) {}

  // Records the run's attempts, and leaves it to the caller to end the run. Every workspace is
  // released before this returns.
  //   CANCELLED    `stop` was requested.
  //   UNAVAILABLE  the executor was lost, and beginning again may work.
  absl::StatusOr<Conclusion> Repair(const Grading& grading, const Job& job, std::stop_token stop);

 private:
  RunStore& store_;
  const TreeStore& trees_;
  ExecutorPool& executors_;
  const RunSettings settings_;
  const EngineSettings& engines_;
  KeyLocks install_locks_;
};

}  // namespace fixrunner::orchestrator
