#pragma once

#include "orchestrator/ecosystems/framework.h"

namespace fixrunner::orchestrator {

// Has `go test` start its binaries through hooks/go_test.sh, and gives that the selection.
void InstrumentGo(const Project& project, Probe& probe);

}  // namespace fixrunner::orchestrator
