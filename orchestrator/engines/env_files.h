#pragma once

#include "orchestrator/engines/secrets.h"
#include "orchestrator/trees/tree.h"

// A source's env files are there for its commands, and kept from models and agents.

namespace fixrunner::orchestrator {

// Deletes each of them.
Change RemovalOfEnvFiles(const Tree& tree);

// Their assignments and values, which a failing test may print.
Secrets SecretsOfEnvFiles(const Tree& tree);

}  // namespace fixrunner::orchestrator
