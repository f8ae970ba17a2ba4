#pragma once

#include "fixrunner/v1/run.pb.h"
#include "orchestrator/trees/tree.h"

namespace fixrunner::orchestrator {

// Whether the tests may use a runner that, unless CI is set, waits for changes for ever even with
// no terminal.
bool WatchesUnlessInCi(const Tree& tree, const v1::Argv& test);

}  // namespace fixrunner::orchestrator
