#pragma once

#include "orchestrator/ecosystems/control_planting.h"
#include "orchestrator/runs/change/sides.h"

namespace fixrunner::orchestrator {

// Plants controls in the head's test files. Any of its tests may pass falsely, so they go into
// many: first those of the fixed tests, then those nearest the change, and then some at random.
// `for_baseline` has the same files without the source edits.
PlantedControls PlantControlsInHead(const Sides& sides, const v1::Evidence& evidence);

}  // namespace fixrunner::orchestrator
