#pragma once

#include "orchestrator/runs/steps.h"

namespace fixrunner::orchestrator {

// A tree on which changes are tried, outside any attempt.
struct InstalledTree {
  // Installs again if the change needs that. That install may have failed.
  absl::StatusOr<PreparedTree> With(const Change& change) const;

  const Tree& tree;
  PreparedTree prepared;
  Steps& steps;
};

}  // namespace fixrunner::orchestrator
