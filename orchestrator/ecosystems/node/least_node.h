#pragma once

#include <optional>

#include "orchestrator/ecosystems/node/manifest.h"
#include "orchestrator/ecosystems/pin_files.h"

namespace fixrunner::orchestrator {

// The oldest Node.js on which the package manager and the project's locked, direct dependencies all
// run, and the one that asks for it. A project's `engines` speaks for its users, and often allows
// less. No value: none of them needs one from 16 on.
std::optional<Pin> LeastNodeForTools(const Tree& tree, const PackageJson& root);

}  // namespace fixrunner::orchestrator
