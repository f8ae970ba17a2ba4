#pragma once

#include "orchestrator/ecosystems/framework.h"

namespace fixrunner::orchestrator {

// Has Cargo start its binaries through hooks/cargo_test.sh, and gives that the project's own runner
// and the selection.
void InstrumentCargo(const Project& project, Probe& probe);

}  // namespace fixrunner::orchestrator
