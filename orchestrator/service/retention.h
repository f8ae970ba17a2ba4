#pragma once

#include <thread>

#include "orchestrator/service/backend.h"

namespace fixrunner::orchestrator {

// Collects the garbage that is older than RETENTION_DAYS, if that is set, until it is destroyed.
std::jthread StartRetention(const Backend& backend);

}  // namespace fixrunner::orchestrator
