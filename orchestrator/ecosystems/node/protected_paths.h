#pragma once

#include <string>
#include <vector>

#include "orchestrator/ecosystems/framework.h"

namespace fixrunner::orchestrator {

// The JavaScript ecosystem's protected paths: those that convention names, those that this
// project's configuration and scripts name, and new files that would shadow either, or a package.
std::vector<std::string> JsProtectedGlobs(const Project& project);

}  // namespace fixrunner::orchestrator
