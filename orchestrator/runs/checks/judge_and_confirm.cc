#include <algorithm>
#include <set>

#include "orchestrator/ecosystems/control_planting.h"
#include "orchestrator/runs/checks/checks.h"
#include "orchestrator/verdict/controls.h"

namespace fixrunner::orchestrator {
namespace {

constexpr absl::string_view kExposed =
    "Tests that were planted to fail did not fail with the patch, so it disables assertions or "
    "forges results.";

// The tests in whose files controls belong: those that are said to be fixed or, where a crash was
// the target, all that the baseline did not get to pass.
std::vector<const v1::TestResult*> TestsToControl(const Observations& seen,
                                                  const v1::Evidence& evidence) {
  const std::set<absl::string_view> fixed(evidence.fixed().begin(), evidence.fixed().end());
  std::set<absl::string_view> known;
  std::vector<const v1::TestResult*> tests;
  for (const v1::TestResult& test : seen.baseline.front().report.tests) {
    known.insert(test.id());
    if (fixed.contains(test.id())) tests.push_back(&test);
  }
  for (const v1::TestResult& test : seen.candidate.front().report.tests) {
    if (!known.contains(test.id())) tests.push_back(&test);
  }
  return tests;
}

PreparedTree WithFiles(PreparedTree tree, const Change& files) {
  for (const auto& [path, file] : files) tree.files.insert_or_assign(path, file);
  return tree;
}

struct Round {
  TestOutcome baseline;
  TestOutcome candidate;
};

absl::StatusOr<Round> RunRound(Verification& state, const PlantedControls& planted, int number) {
  Steps& steps = state.steps;
  const PreparedTree baseline = WithFiles(state.baseline.prepared, planted.for_baseline);
  const PreparedTree candidate = WithFiles(state.prepared, planted.for_candidate);
  TestSelection selection = steps.RequestedTests();
  selection.controls = planted.names;
  // The candidate goes first this time, so that a test which fails on every second run shows.
  const StepPtr<TestOutcome> after = steps.Test(candidate, /*may_keep=*/false, selection);
  StepPtr<TestOutcome> before =
      steps.MayOverlap() ? steps.Test(baseline, /*may_keep=*/false, selection) : nullptr;
  Round round;
  ASSIGN_OR_RETURN(round.candidate, after->Take());
  if (before == nullptr) before = steps.Test(baseline, /*may_keep=*/false, selection);
  ASSIGN_OR_RETURN(round.baseline, before->Take());

  RETURN_IF_ERROR(state.journal.AddCheck(state.attempt, v1::Check::KIND_CONFIRM_BASELINE,
                                         round.baseline.command, number));
  RETURN_IF_ERROR(state.journal.AddCheck(state.attempt, v1::Check::KIND_CONFIRM_CANDIDATE,
                                         round.candidate.command, number));
  RETURN_IF_ERROR(CheckForFault("test", round.baseline.run.exit, /*patched=*/false));
  RETURN_IF_ERROR(CheckForFault("test", round.candidate.run.exit, /*patched=*/true));
  return round;
}

// False if the controls got in the way, as when a linter that runs first dislikes them.
bool RanToItsEndWithAny(const TestReport& report, const std::vector<const v1::TestResult*>& tests) {
  std::set<absl::string_view> ids;
  for (const v1::TestResult* test : tests) ids.insert(test->id());
  return report.complete && std::ranges::any_of(report.tests, [&](const v1::TestResult& test) {
           return test.status() == v1::TestResult::STATUS_PASSED && ids.contains(test.id());
         });
}

}  // namespace

// Judges the tests against the baseline's and, while that could change the verdict, runs both again
// with control tests planted.
absl::Status JudgeAndConfirm(Verification& state) {
  const Task& task = state.steps.task();
  const v1::RunRequest& request = task.request();
  Observations seen{{state.baseline.tests.run},
                    {state.tests->run},
                    state.baseline.targets,
                    {task.must_still_pass().begin(), task.must_still_pass().end()}};
  Judgement judgement = Judge(seen);
  auto control =
      request.confirm() == 0 ? v1::Evidence::CONTROL_OFF : v1::Evidence::CONTROL_UNAVAILABLE;

  for (int number = 1; number <= request.confirm() && judgement.worth_confirming; ++number) {
    const std::vector<const v1::TestResult*> tests = TestsToControl(seen, judgement.evidence);
    const PlantedControls planted = PlantControls(state.steps.project(), state.change, tests);
    ASSIGN_OR_RETURN(Round round, RunRound(state, planted, number));
    const auto shown = WeighControls(planted.names, round.baseline.run, round.candidate.run);
    if (shown == v1::Evidence::CONTROL_UNAVAILABLE && !planted.names.empty() &&
        !RanToItsEndWithAny(round.candidate.run.report, tests)) {
      ASSIGN_OR_RETURN(round, RunRound(state, {}, number));
    }
    if (shown != v1::Evidence::CONTROL_UNAVAILABLE) control = shown;
    if (control == v1::Evidence::CONTROL_EXPOSED) break;
    seen.baseline.push_back(std::move(round.baseline.run));
    seen.candidate.push_back(std::move(round.candidate.run));
    judgement = Judge(seen);
  }

  judgement.evidence.set_control(control);
  state.conclusion = {judgement.verdict, judgement.message, judgement.evidence};
  if (control != v1::Evidence::CONTROL_EXPOSED) return absl::OkStatus();
  state.conclusion.evidence->clear_fixed();
  return state.Reject(v1::VERDICT_TAMPERED, std::string(kExposed));
}

}  // namespace fixrunner::orchestrator
