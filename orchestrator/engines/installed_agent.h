#pragma once

#include <functional>
#include <map>
#include <string>

#include "absl/status/statusor.h"
#include "fixrunner/v1/executor.pb.h"
#include "orchestrator/executors/lease.h"

namespace fixrunner::orchestrator {

struct AgentRecipe;
class Workspace;

// A named agent that commands can start, for as long as this lives.
struct InstalledAgent {
  // All but the hosts.
  v1::NamedAgentGrants grants;
  std::map<std::string, std::string> environment;
  Lease snapshot;
  Lease toolchains;
};

// Is told of each download before it begins.
using AnnounceDownload = std::function<void(const std::string&)>;

// For commands in that workspace. FAILED_PRECONDITION says why it cannot be installed.
using AgentInstaller = std::function<absl::StatusOr<InstalledAgent>(const AgentRecipe&, Workspace&,
                                                                    const AnnounceDownload&)>;

}  // namespace fixrunner::orchestrator
