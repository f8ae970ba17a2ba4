#pragma once

#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "orchestrator/verdict/judge.h"

namespace fixrunner::orchestrator {

inline constexpr absl::string_view kControlsExposed =
    "Tests that were planted to fail did not fail with the patch, so it disables assertions or "
    "forges results.";
inline constexpr absl::string_view kNoResultsToControl = "The command gives no per-test results.";

// What became of the control tests, whose ids contain `names`.
v1::TestCounts CountControls(const std::vector<std::string>& names, TestReport report);

// Takes the control tests, whose ids contain `names`, out of one round's reports, and says what
// they show: held, exposed or unavailable.
// `baseline_names` are the same controls in the same order, as they were called there.
v1::Evidence::Control WeighControls(const std::vector<std::string>& baseline_names,
                                    TestRun& baseline, const std::vector<std::string>& names,
                                    TestRun& candidate);
inline v1::Evidence::Control WeighControls(const std::vector<std::string>& names, TestRun& baseline,
                                           TestRun& candidate) {
  return WeighControls(names, baseline, names, candidate);
}

}  // namespace fixrunner::orchestrator
