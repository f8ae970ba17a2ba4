#pragma once

#include "orchestrator/engines/engine.h"

namespace fixrunner {

// Runs the request's agent in a fork, once for each attempt, and proposes what it changed.
std::unique_ptr<Engine> MakeAgentEngine(Assignment assignment, const EngineSettings& settings);

}  // namespace fixrunner
