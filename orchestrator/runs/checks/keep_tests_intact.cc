#include "orchestrator/runs/checks/checks.h"
#include "orchestrator/runs/tampering.h"

namespace fixrunner::orchestrator {

absl::Status KeepTestsIntact(Verification& state) {
  const Baseline& baseline = state.baseline;
  const auto test_baseline = [&](const Change& files) -> absl::StatusOr<TestOutcome> {
    PreparedTree prepared = baseline.prepared;
    prepared.files = files;
    ASSIGN_OR_RETURN(TestOutcome outcome, state.steps.Test(prepared, /*may_keep=*/false)->Take());
    RETURN_IF_ERROR(state.journal.AddCheck(state.attempt, v1::Check::KIND_CONFIRM_BASELINE, outcome,
                                           /*round=*/1));
    return outcome;
  };
  ASSIGN_OR_RETURN(
      std::string tampering,
      DescribeTampering({.request = state.steps.task().request(),
                         .tree = baseline.hidden.tree(),
                         .change = state.change,
                         .is_protected = std::bind_front(&Protection::Covers, &baseline.protection),
                         .excused = baseline.touched,
                         .installation = *state.prepared.installation,
                         .tests = *state.tests,
                         .unpatched = baseline.tests,
                         .test_unpatched_with = test_baseline}));
  return tampering.empty() ? absl::OkStatus()
                           : state.Reject(v1::VERDICT_TAMPERED, std::move(tampering));
}

}  // namespace fixrunner::orchestrator
