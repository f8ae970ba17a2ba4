#pragma once

#include <map>
#include <string>
#include <vector>

#include "orchestrator/ecosystems/control_planting.h"
#include "orchestrator/runs/change/sides.h"
#include "orchestrator/verdict/change_judge.h"

namespace fixrunner::orchestrator {

// Judges a change whose trees have each been tested once, and runs them again while that could
// change the verdict. Its runs are recorded as checks of the attempt.
class Rounds {
 public:
  // The arguments must outlive it.
  Rounds(Sides& sides, Journal& journal, v1::Attempt& attempt);

  // `base_is_confirmed`: the base's results are a second run's already.
  absl::Status Confirm(int asked, bool base_is_confirmed);
  Conclusion Conclude() const;

 private:
  absl::Status TryRemovedTests();
  absl::Status AddRound(std::vector<Side*> others, bool with_controls);
  absl::StatusOr<TestOutcome> TakeControlled(Step<TestOutcome>* step,
                                             const PlantedControls& planted);
  absl::Status AddDecidingRound();
  absl::StatusOr<TestOutcome> Take(Side& side, Step<TestOutcome>* step, v1::Check::Kind kind);
  std::vector<std::string> FilesOfTests(const std::vector<std::string>& ids) const;
  void Rejudge();
  bool exposed() const { return control_ == v1::Evidence::CONTROL_EXPOSED; }

  Sides& sides_;
  Journal& journal_;
  v1::Attempt& attempt_;
  std::map<const Side*, std::vector<TestRun>> runs_;
  // Those that ran the base's tests on the head's code.
  std::vector<Side*> old_;
  ChangeObservations seen_;
  ChangeJudgement judgement_;
  int round_ = 0;
  v1::Evidence::Control control_ = v1::Evidence::CONTROL_UNAVAILABLE;
  std::string reason_;
  bool controls_get_in_the_way_ = false;
};

}  // namespace fixrunner::orchestrator
