#pragma once

#include <string>
#include <vector>

#include "orchestrator/verdict/change_judge.h"

namespace fixrunner::orchestrator {

// What the judge of a whole change found. The numbers count tests of the evidence's lists.
struct ChangeFindings {
  v1::Evidence evidence;
  // Of `broken`: the change removes them, and their old version fails on its code.
  int removed_and_failing = 0;
  // Of `missing`: they passed, and lie behind a failure to load or a crash.
  int unreached = 0;
  // Of `missing`: they passed or failed, and not even their old version runs on the new code.
  int silenced = 0;
  int failures_silenced = 0;
  // Of `still_failing`: they failed, and the change removes them though they would still.
  int failures_removed = 0;
  // Of `still_failing`: the change adds or edits them.
  int own_failures = 0;
  // Of those: it does not, but they were skipped or expected to fail.
  int woken_failures = 0;
  // Of `fixed`: without the change they do not load, so that their assertions show nothing.
  int only_by_loading = 0;
  int missed_targets = 0;
  int unsteady_targets = 0;
  // See ChangeJudgement.
  std::vector<std::string> undecided;
  std::vector<std::string> untried;
  // The command fails for a reason that is in no test's result, and did not on the base.
  bool newly_ends_badly = false;
  // The reverse.
  bool mends_the_command = false;
  // It now exits with 0 though tests fail.
  bool hides_failures = false;
  // A test that the change leaves as it was passes with it.
  bool has_untouched_passes = false;
  // The tests do not get to a result on either side.
  bool shows_nothing = false;
};

// The verdict in a few short sentences, which name no test.
std::string ExplainChange(v1::Verdict verdict, const ChangeFindings& found,
                          const ChangeObservations& seen);

}  // namespace fixrunner::orchestrator
