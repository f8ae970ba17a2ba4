#pragma once

#include <string>
#include <vector>

#include "orchestrator/trees/tree.h"

namespace fixrunner::orchestrator {

// The files that the change adds and that nothing else seems to use, which may be scratch. One is
// in use if an added line or a file of the source names it, or if it is the next of a numbered
// series, as a migration is. So are those in `needed`, and what any of these names in turn.
std::vector<std::string> LooseFiles(const Tree& source, const Change& change,
                                    const std::vector<std::string>& needed = {});

}  // namespace fixrunner::orchestrator
