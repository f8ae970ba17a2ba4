#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <string>

#include "absl/status/status.h"
#include "common/settings.h"
#include "common/status.h"
#include "executor/machine/machine.h"
#include "executor/process/cgroup.h"
#include "executor/process/sandbox.h"
#include "executor/storage/workspace_root.h"

namespace fixrunner::executor {

// What this machine lets the executor do, found by trying. Each status says why not.
struct Abilities {
  absl::Status sandbox = FailedPrecondition("LOCAL_ISOLATION is none");
  std::filesystem::path bubblewrap;
  std::string seccomp_filter;
  absl::Status overlays = FailedPrecondition("there is no sandbox");

  absl::StatusOr<CgroupParents> cgroups;
  // Of the names of this executor's cgroups.
  std::string cgroup_prefix;

  Sandbox NewSandbox(Layers layers, std::filesystem::path folder, std::vector<Mount> mounts) const {
    return {bubblewrap, seccomp_filter, std::move(layers), std::move(folder), std::move(mounts)};
  }
  // Null where there are no cgroups.
  absl::StatusOr<std::unique_ptr<Cgroup>> NewCgroup(const Limits& limits) const;
};

// Takes about as long as one command. Also removes the cgroups of an executor that died.
Abilities ProbeAbilities(const Settings& settings, const Machine& machine, WorkspaceRoot& root,
                         const std::function<bool()>& cancelled);

}  // namespace fixrunner::executor
