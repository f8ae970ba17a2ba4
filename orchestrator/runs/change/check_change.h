#pragma once

#include <functional>
#include <string>

#include "orchestrator/runs/baseline.h"
#include "orchestrator/runs/change/side.h"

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

struct CheckedOffer {
  Conclusion conclusion;
  // That of the head's tests.
  v1::Attempt attempt;
  // The last one that ran on the head.
  v1::CommandResult command;
};
// May overrule what the tests' results have led to, before any hunk is undone or the build counts.
using ReviewOfCheck = std::function<absl::Status(v1::Attempt&, Conclusion&)>;

// The same for an engine's offer. `base` is the baseline's source, and `head` that with the offer.
absl::StatusOr<CheckedOffer> CheckOffer(const Baseline& baseline, Side& base, Side& head,
                                        const Offer& offer, const ReviewOfCheck& review,
                                        Journal& journal);

}  // namespace fixrunner::orchestrator
