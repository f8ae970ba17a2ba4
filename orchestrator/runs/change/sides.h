#pragma once

#include <list>
#include <memory>
#include <vector>

#include "orchestrator/runs/change/side.h"
#include "orchestrator/runs/change/split_change.h"
#include "orchestrator/runs/journal.h"

namespace fixrunner::orchestrator {

// The trees of one check. Those that are equal are one Side.
class Sides {
 public:
  // Both must be ready, and outlive it.
  Sides(Side& base, Side& head) : base_(base), head_(head) {}

  // Splits the change, and makes the other trees ready. Call it once before the base and the head
  // have been tested, so that all can run side by side, and once after: their results may show
  // that a tree must be another, or be run whole.
  absl::Status Plan();

  Side& base() const { return base_; }
  Side& head() const { return head_; }
  Side& without() const { return *without_; }
  Side& old_tests() const { return *old_tests_; }
  const SplitChange& split() const { return split_; }
  const Protection& of_base() const { return *of_base_; }
  const Protection& of_head() const { return *of_head_; }
  // How a further run of any side but the head is recorded.
  v1::Check::Kind KindOfRun(const Side& side) const;
  // Whether a run can be narrowed by files, once the base and the head have been tested.
  bool KnowsEveryFile() const;

  // The next way in which the base's tests can be run on the head's code, each further from the
  // head than the last. Null once there is none.
  absl::StatusOr<Side*> NextOldTests();

 private:
  absl::StatusOr<Side*> Make(const Side& like, const Tree& tree);
  absl::Status Choose(Side*& chosen, const Side& like, const Tree& tree, const Side& stand_in);
  bool ReportsTestsInSources() const;

  Side& base_;
  Side& head_;
  std::optional<Protection> of_base_;
  std::optional<Protection> of_head_;
  SplitChange split_;
  std::list<Side> others_;
  Side* without_ = nullptr;
  Side* old_tests_ = nullptr;
  int old_tests_tried_ = 0;
};

}  // namespace fixrunner::orchestrator
