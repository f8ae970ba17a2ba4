#pragma once

#include "orchestrator/ecosystems/ecosystem.h"

namespace fixrunner::orchestrator {

// Fetches the package managers that the commands use, points the lockfile at the machine's mirror,
// and keeps the install to the request's date.
void SetUpNode(const InstallRequest& request, InstallSetup& setup);

}  // namespace fixrunner::orchestrator
