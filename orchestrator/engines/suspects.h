#pragma once

#include "orchestrator/engines/code_search.h"
#include "orchestrator/engines/engine.h"

namespace fixrunner::orchestrator {

// Where to look: the first failing test, the functions in the first few traces, and the definitions
// that those tests and the instruction name. The output counts only if no test's message names a
// line.
Leads FindSuspects(const Feedback& feedback, const EngineContext& context);

}  // namespace fixrunner::orchestrator
