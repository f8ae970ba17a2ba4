#pragma once

#include "orchestrator/engines/engine.h"

namespace fixrunner::orchestrator {

// Lets the configured model work in the context's container, with a shell as its one tool.
std::unique_ptr<Engine> MakeShellEngine(EngineContext context, const EngineSettings& settings);

}  // namespace fixrunner::orchestrator
