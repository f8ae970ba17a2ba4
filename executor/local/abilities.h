#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "common/settings.h"
#include "executor/local/process/cgroup.h"
#include "executor/local/workspace_root.h"
#include "executor/machine/machine.h"

namespace fixrunner::executor {

// What this machine lets the executor do, found by trying. Each status says why not.
struct Abilities {
  absl::Status sandbox = absl::FailedPreconditionError("LOCAL_ISOLATION is none");
  std::filesystem::path bubblewrap;
  std::string seccomp_filter;
  absl::Status overlays = absl::FailedPreconditionError("there is no sandbox");

  absl::StatusOr<CgroupParents> cgroups;
  // Of the names of this executor's cgroups.
  std::string cgroup_prefix;
};

// Takes about as long as one command. Also removes the cgroups of an executor that died.
Abilities ProbeAbilities(const Settings& settings, const Machine& machine, WorkspaceRoot& root,
                         const std::function<bool()>& cancelled);

Limits LimitsOf(const Settings& settings);

}  // namespace fixrunner::executor
