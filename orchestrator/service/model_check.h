#pragma once

#include "fixrunner/v1/workspace.pb.h"
#include "orchestrator/engines/engine_settings.h"

namespace fixrunner::orchestrator {

// Makes one call as a run makes it, with its tools, effort and reply limit, since only the server
// knows whether it takes them. Nothing is retried.
v1::Finding CheckModel(const EngineSettings& engines);

}  // namespace fixrunner::orchestrator
