#pragma once

#include "orchestrator/engines/engine.h"

namespace fixrunner::orchestrator {

// Lets the configured model work in a fork with tools, in one conversation for the whole run.
std::unique_ptr<Engine> MakeModelEngine(EngineContext context, const EngineSettings& settings);

}  // namespace fixrunner::orchestrator
