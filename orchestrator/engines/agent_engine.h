#pragma once

#include "orchestrator/engines/engine.h"

namespace fixrunner::orchestrator {

// Runs the request's agent in a fork, once for each attempt, and proposes what it changed.
std::unique_ptr<Engine> MakeAgentEngine(EngineContext context, const EngineSettings& settings);

}  // namespace fixrunner::orchestrator
