#pragma once

#include <vector>

#include "orchestrator/ecosystems/ecosystem.h"

namespace fixrunner::orchestrator {

// For Ecosystem::toolchains.
std::vector<v1::ToolchainNeed> GoToolchains(const Tree& tree, const v1::Commands& commands);

}  // namespace fixrunner::orchestrator
