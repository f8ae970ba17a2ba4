#include <algorithm>
#include <set>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "orchestrator/runs/checks/checks.h"
#include "orchestrator/verdict/named_tests.h"
#include "orchestrator/verdict/results.h"
#include "orchestrator/verdict/wording.h"

namespace fixrunner::orchestrator {
namespace {

// The targets that the baseline shows to fail.
std::vector<const v1::TestResult*> FailingTargetsOf(const Baseline& baseline) {
  const TestReport& report = baseline.tests.run.report;
  const WholeIds named = Resolve(baseline.targets, {&report});
  std::vector<const v1::TestResult*> targets;
  for (const v1::TestResult& test : report.tests) {
    if (test.status() == kFailed && (named.empty() || named.contains(test.id())))
      targets.push_back(&test);
  }
  return targets;
}

// Whole files, since a test may rely on those before it. Empty if that would leave no test out.
TestSelection PartWith(const std::vector<const v1::TestResult*>& targets, const TestReport& all) {
  std::set<std::string> files;
  TestSelection part;
  for (const v1::TestResult* target : targets) {
    if (!target->file().empty()) {
      files.insert(target->file());
    } else if (!all.failed_groups.contains(target->id())) {
      part.ids.push_back(target->id());
    }
  }
  part.files.assign(files.begin(), files.end());
  const auto is_elsewhere = [&](const v1::TestResult& test) {
    return test.status() == kPassed && !files.contains(test.file());
  };
  return std::ranges::any_of(all.tests, is_elsewhere) ? part : TestSelection();
}

// Absence alone is no failure here: the command may not have understood the selection.
v1::Evidence FailuresAmong(const std::vector<const v1::TestResult*>& targets,
                           const TestReport& report) {
  const Results results(report);
  v1::Evidence evidence;
  evidence.set_kind(v1::Evidence::KIND_PER_TEST);
  for (const v1::TestResult* target : targets) {
    const auto holds_it = [&](const auto& group) {
      return !group.second.empty() && absl::StartsWith(target->id(), group.second);
    };
    const TestStatus status = results.Of(target->id());
    if (status == kFailed) evidence.add_still_failing(target->id());
    if (status == kAbsent && std::ranges::any_of(report.failed_groups, holds_it))
      evidence.add_missing(target->id());
  }
  return evidence;
}

}  // namespace

absl::Status TryTargetsFirst(Verification& state) {
  Steps& steps = state.steps;
  // SWE-bench's rule reads the output of all a row's tests.
  if (!steps.task().request().fail_fast() || steps.task().has_swebench() ||
      !steps.RequestedTests().ids.empty()) {
    return absl::OkStatus();
  }
  const std::vector<const v1::TestResult*> targets = FailingTargetsOf(state.baseline);
  TestSelection part = PartWith(targets, state.baseline.tests.run.report);
  if (part.empty()) return absl::OkStatus();

  ASSIGN_OR_RETURN(
      TestOutcome outcome,
      state.journal.Follow(*steps.Test(state.prepared, /*may_keep=*/true, std::move(part)),
                           state.attempt));
  v1::Evidence evidence = FailuresAmong(targets, outcome.run.report);
  std::vector<std::string> failed(evidence.still_failing().begin(), evidence.still_failing().end());
  failed.insert(failed.end(), evidence.missing().begin(), evidence.missing().end());
  const v1::Exit exit = outcome.run.exit;
  if (failed.empty() && exit.outcome() != v1::OUTCOME_TIMED_OUT) {
    return state.journal.AddCheck(state.attempt, v1::Check::KIND_TARGETS_FIRST, outcome);
  }

  RETURN_IF_ERROR(state.journal.AddTests(state.attempt, outcome));
  state.command = outcome.command;
  state.tests = std::move(outcome);
  state.conclusion.evidence = std::move(evidence);
  return state.Reject(
      v1::VERDICT_NOT_FIXED,
      absl::StrCat(failed.empty() ? "With the patch the test command " + DescribeExit(exit)
                                  : "Still not passing with the patch: " + NameSome(failed),
                   ". Only the targets were tested, because of --fail-fast."));
}

}  // namespace fixrunner::orchestrator
