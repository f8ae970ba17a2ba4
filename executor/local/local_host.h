#pragma once

#include <functional>
#include <optional>

#include "executor/images/image.h"
#include "executor/local/abilities.h"
#include "executor/storage/snapshot_store.h"
#include "executor/toolchains/provider.h"

namespace fixrunner::executor {

// What all local workspaces share. Each part outlives them.
struct LocalHost {
  const Settings& settings;
  const Machine& machine;
  const Abilities& abilities;
  WorkspaceRoot& root;
  SnapshotStore& snapshots;
  // These are one workspace's own.
  ActiveToolchains toolchains;
  std::optional<Image> image;
  v1::Placement placement;
  // Gives those of another placement.
  std::function<absl::StatusOr<ActiveToolchains>(const v1::Placement&)> activate;

  bool sandboxed() const { return abilities.sandbox.ok(); }
  bool forks_by_overlay() const {
    return abilities.overlays.ok() && settings.Text(Setting::kLocalForks) != "copy";
  }
  // What plain spawn made holds paths under this root, which are of no use under another.
  SnapshotScope scope() const {
    return {v1::RUNNER_LOCAL, sandboxed() ? "sandbox" : root.path().native(),
            machine.Fingerprint() + toolchains.fingerprint + (image ? image->fingerprint : "")};
  }
};

}  // namespace fixrunner::executor
