#include "orchestrator/runs/verify.h"

#include <algorithm>
#include <set>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "common/text.h"
#include "orchestrator/ecosystems/glob.h"
#include "orchestrator/runs/checks/checks.h"
#include "orchestrator/runs/engine_view.h"
#include "orchestrator/runs/failures.h"
#include "orchestrator/runs/row_grading.h"
#include "orchestrator/runs/setup_failure.h"
#include "orchestrator/verdict/causes.h"
#include "orchestrator/verdict/wording.h"

namespace fixrunner::orchestrator {
namespace {

// Tests that pass may print such errors too, so the output counts only if no failure has a message.
std::string NetworkErrorBehind(const Conclusion& conclusion, const TestReport& report,
                               const v1::CommandResult& command) {
  const v1::Evidence& evidence = *conclusion.evidence;
  if (conclusion.verdict != v1::VERDICT_NOT_FIXED && conclusion.verdict != v1::VERDICT_REGRESSED &&
      conclusion.verdict != v1::VERDICT_BUILD_FAILED) {
    return "";
  }
  std::set<absl::string_view> ids(evidence.still_failing().begin(), evidence.still_failing().end());
  ids.insert(evidence.broken().begin(), evidence.broken().end());
  std::string text;
  for (const v1::TestResult& test : report.tests) {
    if (ids.contains(test.id()) && !test.message().empty())
      absl::StrAppend(&text, test.message(), "\n");
  }
  return NetworkErrorIn(text.empty() ? absl::StrCat(command.stdout(), "\n", command.stderr())
                                     : text);
}

// For tests that did not start, or whose files did not load. It does not repeat the message.
std::string EnvironmentAdvice(const Conclusion& conclusion, const TestReport& report,
                              const v1::CommandResult& command) {
  const bool any_passes =
      std::ranges::count(report.tests, v1::TestResult::STATUS_PASSED, &v1::TestResult::status) > 0;
  if (conclusion.verdict != v1::VERDICT_NOT_FIXED || (any_passes && report.failed_groups.empty())) {
    return "";
  }
  std::optional<SetUpFailure> fault = FindEnvironmentFault(command);
  if (!fault) return "";
  if (absl::StrContains(conclusion.message, GistOf(fault->cause))) fault->cause.clear();
  return fault->Text();
}

absl::string_view WhatPasses(const Baseline& baseline) {
  const auto is_skipped = [](const v1::TestResult& test) {
    return test.status() == v1::TestResult::STATUS_SKIPPED;
  };
  const auto& tests = baseline.tests.run.report.tests;
  if (!tests.empty() && std::ranges::all_of(tests, is_skipped)) return "Every test is skipped";
  return baseline.targets.empty() ? "The tests pass as they are" : "The targets pass as they are";
}

}  // namespace

void NoteSetAside(const std::vector<std::string>& paths, Conclusion& conclusion) {
  constexpr size_t kFlagsShown = 5;
  if (paths.empty()) return;
  std::vector<std::string> globs;
  for (const std::string& path : paths) {
    conclusion.evidence->add_set_aside(ToValidUtf8(path));
    if (globs.size() < kFlagsShown) globs.push_back(GlobOfPath(path));
  }
  absl::StrAppend(&conclusion.message, " Set aside as protected: ", NameSome(paths), ".");
  if (conclusion.verdict == v1::VERDICT_FIXED) return;
  absl::StrAppend(&conclusion.message, " If the fix needs that, add: ", AsFlags("--allow", globs));
}

Standing WithAdvice(Standing standing, const TestReport& report, const v1::CommandResult& command) {
  const v1::Verdict verdict = standing.conclusion.verdict;
  standing.network_error = NetworkErrorBehind(standing.conclusion, report, command);
  if (verdict == v1::VERDICT_FIXED || verdict == v1::VERDICT_ALREADY_PASSING) return standing;
  standing.conclusion.message += TimeoutAdvice(verdict == v1::VERDICT_BUILD_FAILED     ? "build"
                                               : verdict == v1::VERDICT_INSTALL_FAILED ? "install"
                                                                                       : "test",
                                               command.exit());
  standing.conclusion.message += EnvironmentAdvice(standing.conclusion, report, command);
  return standing;
}

absl::StatusOr<Conclusion> EndAt(Standing standing, const Steps& steps, Journal& journal) {
  const std::string remedy = steps.NetworkRemedy();
  if (!remedy.empty() && !standing.network_error.empty()) {
    RETURN_IF_ERROR(
        journal.Warn(absl::StrCat("Tests and builds have no network beyond their own loopback, and "
                                  "one failed to reach a host (",
                                  standing.network_error, "). If they need one, ", remedy, ".")));
  }
  return std::move(standing.conclusion);
}

absl::StatusOr<Standing> VerifyUnchanged(const Baseline& baseline, Steps& steps, Journal& journal) {
  const TestOutcome& tests = baseline.tests;
  v1::Evidence evidence = BaselineEvidence(tests.run);
  AddFailures(baseline.hidden.tree(), tests.run.report, evidence);
  if (NeedsRepair(tests.run, baseline.targets)) {
    const Conclusion failing{v1::VERDICT_NOT_FIXED, DescribeBaseline(tests.run), evidence};
    return WithAdvice({failing, FeedbackOf(baseline, failing, baseline.attempt_number,
                                           tests.run.report, tests.command)},
                      tests.run.report, tests.command);
  }
  const Offer none;
  Verification state{baseline, none, steps, journal};
  state.conclusion = {v1::VERDICT_ALREADY_PASSING,
                      absl::StrCat(WhatPasses(baseline), ", so no patch was tried."), evidence};
  const v1::RunRequest& request = steps.task().request();
  if (baseline.hidden.empty() &&
      (request.engine() == v1::ENGINE_MODEL || request.engine() == v1::ENGINE_AGENT ||
       !request.instruction().empty())) {
    state.conclusion.message += " For a bug that no test shows yet, describe it with --issue.";
  }
  state.prepared = baseline.prepared;
  RETURN_IF_ERROR(Build(state));
  return WithAdvice({state.conclusion}, tests.run.report, state.command);
}

absl::StatusOr<Standing> Verify(const Baseline& baseline, const Offer& offer, Steps& steps,
                                Journal& journal) {
  Verification state{baseline, offer, steps, journal};
  Conclusion& conclusion = state.conclusion;
  conclusion.evidence = BaselineEvidence(baseline.tests.run);
  state.command = baseline.tests.command;
  for (Check* check : kChecks) {
    RETURN_IF_ERROR(check(state));
    if (conclusion.verdict != v1::VERDICT_UNSPECIFIED && conclusion.verdict != v1::VERDICT_FIXED)
      break;
  }
  if (state.attempt.status() == v1::RUN_STATUS_RUNNING) {
    RETURN_IF_ERROR(journal.End(state.attempt, conclusion.verdict == v1::VERDICT_FIXED));
  }

  const TestReport& report = (state.tests ? *state.tests : baseline.tests).run.report;
  AddFailures(baseline.hidden.tree(), report, *conclusion.evidence);
  Feedback feedback =
      FeedbackOf(baseline, conclusion, std::max(offer.prompted_by, state.attempt.number()), report,
                 state.command);
  feedback.set_aside = std::move(state.openly_set_aside);
  Standing standing =
      WithAdvice({std::move(conclusion), std::move(feedback)}, report, state.command);
  NoteSetAside(state.set_aside, standing.conclusion);
  standing.conclusion.candidate = offer.number;
  if (steps.task().has_swebench()) {
    standing.conclusion.tried = std::make_shared<TriedChange>(
        TriedChange{offer.proposal.change, std::move(state.change), std::move(state.tests)});
  }
  RETURN_IF_ERROR(journal.Conclude(std::move(state.candidate), standing.conclusion));
  return standing;
}

}  // namespace fixrunner::orchestrator
