#pragma once

#include <functional>
#include <stop_token>

#include "fixrunner/v1/project.pb.h"
#include "orchestrator/engines/engine_settings.h"
#include "orchestrator/intake/intake.h"
#include "orchestrator/runs/run_queue.h"

namespace fixrunner::orchestrator {

struct InitializerParts {
  Intake& intake;
  RunStore& store;
  RunQueue& queue;
  const EngineSettings& engines;
  const Policy& policy;
};

// Carries out Projects.Initialize, whose contract project.proto has. `emit` gets all events but the
// outcome.
absl::StatusOr<v1::InitializeEvent::Outcome> InitializeProject(
    const v1::InitializeRequest& request, const InitializerParts& parts,
    const std::function<void(const v1::InitializeEvent&)>& emit, std::stop_token stop);

}  // namespace fixrunner::orchestrator
