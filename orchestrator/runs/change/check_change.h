#pragma once

#include <functional>
#include <string>

#include "orchestrator/runs/baseline.h"

namespace fixrunner::orchestrator {

// Where a change is tested: with the base, unless it asks for other toolchains.
struct HeadPlace {
  WorkspaceFactory* workspaces;
  // Why its toolchains cannot be had. Mostly empty.
  std::string failure;
};
using PlaceHead = std::function<absl::StatusOr<HeadPlace>(const Task& task, const Tree& head)>;

// Judges the task's change together with the tests that it brings, and records the attempts.
// `baseline` is null unless the source has been installed and tested already.
absl::StatusOr<Conclusion> CheckChange(const Baseline* baseline, Steps& steps,
                                       const PlaceHead& place_head, Journal& journal);

}  // namespace fixrunner::orchestrator
