#pragma once

#include "executor/local/abilities.h"

namespace fixrunner::executor {

// What all local workspaces share. Each part outlives them.
struct LocalHost {
  const Settings& settings;
  const Machine& machine;
  const Abilities& abilities;
  WorkspaceRoot& root;

  bool sandboxed() const { return abilities.sandbox.ok(); }
  bool forks_by_overlay() const {
    return abilities.overlays.ok() && settings.Text(Setting::kLocalForks) != "copy";
  }
};

}  // namespace fixrunner::executor
