#pragma once

#include "orchestrator/engines/installed_agent.h"
#include "orchestrator/runs/steps.h"

namespace fixrunner::orchestrator {

// Installs a named agent once for each executor, as a snapshot with toolchains of its own. A remote
// sandbox can show no second snapshot, so there it goes into the workspace's scratch folder.
absl::StatusOr<InstalledAgent> InstallAgent(const Steps& steps, const AgentRecipe& agent,
                                            Workspace& workspace, const AnnounceDownload& announce);

}  // namespace fixrunner::orchestrator
