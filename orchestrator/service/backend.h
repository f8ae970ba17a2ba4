#pragma once

#include "common/settings.h"
#include "orchestrator/engines/engine_settings.h"
#include "orchestrator/intake/intake.h"
#include "orchestrator/runs/run_queue.h"

namespace fixrunner::orchestrator {

class Chats;
class Interpreter;
class Evaluator;
class ExecutorPool;
class RunMetrics;

// What the orchestrator's listeners share.
struct Backend {
  const Settings& settings;
  const EngineSettings& engines;
  RunStore& store;
  const FixtureCatalog& fixtures;
  ExecutorPool& executors;
  RunMetrics& metrics;
  Interpreter& interpreter;
  Chats& chats;
  Intake& intake;
  RunQueue& queue;
  Evaluator& evaluator;
};

}  // namespace fixrunner::orchestrator
