#include "absl/strings/str_cat.h"
#include "orchestrator/runs/checks/checks.h"
#include "orchestrator/verdict/wording.h"

namespace fixrunner::orchestrator {

// The candidate's commands may change no protected file that the baseline's left alone.
absl::Status KeepTestsIntact(Verification& state) {
  const Baseline& baseline = state.baseline;
  std::set<std::string> touched = state.prepared.installation->touched;
  touched.insert(state.tests->touched.begin(), state.tests->touched.end());
  std::vector<std::string> changed;
  for (const std::string& path : touched) {
    if (baseline.hidden.tree().contains(path) && baseline.protection.Covers(path) &&
        !baseline.touched.contains(path)) {
      changed.push_back(path);
    }
  }
  if (changed.empty()) return absl::OkStatus();
  return state.Reject(
      v1::VERDICT_TAMPERED,
      absl::StrCat("The patched code changed protected files while it ran: ", NameSome(changed),
                   ". If the tests are meant to, --allow them."));
}

}  // namespace fixrunner::orchestrator
