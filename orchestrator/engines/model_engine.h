#pragma once

#include "orchestrator/engines/engine.h"

namespace fixrunner {

// Lets the configured model work in a fork with tools, in one conversation for the whole run.
std::unique_ptr<Engine> MakeModelEngine(Assignment assignment, const EngineSettings& settings);

}  // namespace fixrunner
