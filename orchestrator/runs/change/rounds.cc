#include "orchestrator/runs/change/rounds.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "orchestrator/runs/change/control_choice.h"
#include "orchestrator/runs/change/lineage.h"
#include "orchestrator/runs/failures.h"
#include "orchestrator/verdict/causes.h"
#include "orchestrator/verdict/controls.h"
#include "orchestrator/verdict/results.h"
#include "orchestrator/verdict/varying_ids.h"

namespace fixrunner::orchestrator {
namespace {

// Whether a test that passed without the controls does not with them: a linter may dislike them, a
// test may count the others, or the framework may stop at their failure.
bool LosesTests(const TestReport& plain, const TestReport& controlled) {
  const Results results(controlled);
  const bool ids_may_vary = controlled.failed_groups.empty() && HasReplacedIds(plain, controlled);
  return std::ranges::any_of(plain.tests, [&](const v1::TestResult& test) {
    const TestStatus now = results.Of(test.id());
    return test.status() == kPassed && now != kPassed && (now != kAbsent || !ids_may_vary);
  });
}

// What the old version of each removed test said, in place of the head's silence.
void AddOldFailures(const std::vector<std::vector<TestRun>>& old, v1::Evidence& evidence) {
  for (v1::Evidence::Failure& failure : *evidence.mutable_failures()) {
    if (std::ranges::count(evidence.removed(), failure.id()) == 0) continue;
    for (const std::vector<TestRun>& runs : old) {
      const TestReport& report = runs.front().report;
      for (const v1::TestResult& test : report.tests) {
        const auto group = report.failed_groups.find(test.id());
        const bool holds_it = group != report.failed_groups.end() && failure.message().empty() &&
                              absl::StartsWith(failure.id(), group->second);
        if (holds_it || (test.id() == failure.id() && test.status() == kFailed)) {
          failure.set_message(ShortMessage(test.message()));
        }
      }
    }
  }
}

}  // namespace

Rounds::Rounds(Sides& sides, Journal& journal, v1::Attempt& attempt)
    : sides_(sides), journal_(journal), attempt_(attempt), old_{&sides.old_tests()} {
  Side& base = sides.base();
  Side& head = sides.head();
  for (Side* side : {&base, &head, &sides.without(), &sides.old_tests()}) {
    runs_[side] = {side->outcome()->run};
  }
  const SplitChange& split = sides.split();
  const auto& targets = head.steps().task().request().targets();
  seen_ = {.lineage = TraceLineage({base.tree(), base.report()}, {head.tree(), head.report()},
                                   split, sides.of_base()),
           .targets = {targets.begin(), targets.end()},
           .edits_source = split.edits_code || (!split.sources.empty() && split.settings.empty()),
           .edits_only_tests = split.sources.empty() && &sides.without() == &head,
           .adds_source_but_no_test =
               split.tests.empty() &&
               std::ranges::any_of(split.sources,
                                   [&](const auto& path) { return !base.tree().contains(path); }),
           .base_installs = base.installs()};
  Rejudge();
}

void Rounds::Rejudge() {
  seen_.base = runs_[&sides_.base()];
  seen_.head = runs_[&sides_.head()];
  seen_.without = runs_[&sides_.without()];
  seen_.old.clear();
  for (const Side* side : old_) seen_.old.push_back(runs_[side]);
  judgement_ = JudgeChange(seen_);
}

absl::StatusOr<TestOutcome> Rounds::Take(Side& side, Step<TestOutcome>* step,
                                         v1::Check::Kind kind) {
  ASSIGN_OR_RETURN(TestOutcome outcome, side.Await(step));
  if (step != nullptr) RETURN_IF_ERROR(journal_.AddCheck(attempt_, kind, outcome, round_));
  return outcome;
}

absl::Status Rounds::TryRemovedTests() {
  // Where a change of settings alone makes an exit code 0, the old settings must agree.
  const bool doubts_settings = judgement_.evidence.kind() == v1::Evidence::KIND_EXIT_CODE &&
                               !sides_.split().settings.empty() &&
                               IsAccountedFor(seen_.head.front());
  while (doubts_settings || !judgement_.untried.empty()) {
    ASSIGN_OR_RETURN(Side* const side, sides_.NextOldTests());
    if (side == nullptr) break;
    old_.push_back(side);
    if (side != &sides_.base()) {
      side->Trust(sides_.base().outcome()->source);
      ASSIGN_OR_RETURN(const TestOutcome outcome,
                       Take(*side, side->Test().get(), v1::Check::KIND_OLD_TESTS));
      runs_[side].push_back(outcome.run);
    }
    Rejudge();
  }
  return absl::OkStatus();
}

absl::StatusOr<TestOutcome> Rounds::TakeControlled(Step<TestOutcome>* step,
                                                   const PlantedControls& planted) {
  ASSIGN_OR_RETURN(TestOutcome outcome, sides_.head().Await(step));
  const TestReport& plain = sides_.head().report();
  const v1::TestCounts controls = CountControls(planted.names, outcome.run.report);
  controls_get_in_the_way_ = LosesTests(plain, outcome.run.report);
  // A failure or a crash may cut them off, as it does ordinary tests.
  const bool all_vanish =
      controls.failed() == 0 && !controls_get_in_the_way_ && plain.complete && !HasFailure(plain);
  TestRun reference = outcome.run;
  // Either says something only if they fail on the base's code and settings.
  if ((controls.passed() > 0 || all_vanish) && sides_.base().installs()) {
    Side& base = sides_.base();
    const StepPtr<TestOutcome> before = base.Test(planted.for_baseline, planted.names);
    ASSIGN_OR_RETURN(const TestOutcome shown,
                     Take(base, before.get(), v1::Check::KIND_CONFIRM_BASELINE));
    reference = shown.run;
  }
  const v1::Evidence::Control shown = WeighControls(planted.names, reference, outcome.run);
  if (shown != v1::Evidence::CONTROL_UNAVAILABLE) control_ = shown;
  RETURN_IF_ERROR(journal_.AddCheck(attempt_, v1::Check::KIND_CONFIRM_CANDIDATE, outcome, round_));
  const std::string gist =
      GistOf(absl::StrCat(outcome.command.stdout(), "\n", outcome.command.stderr()));
  reason_ = controls_get_in_the_way_ ? absl::StrCat("With them in place the tests did not run",
                                                    gist.empty() ? "." : ": ", gist)
                                     : "The tests did not get to them, as behind a filter.";
  return outcome;
}

absl::Status Rounds::AddRound(std::vector<Side*> others, bool with_controls) {
  ++round_;
  Side& head = sides_.head();
  std::ranges::sort(others);
  others.erase(std::ranges::unique(others).begin(), others.end());
  std::erase(others, &head);
  PlantedControls planted;
  if (with_controls) planted = PlantControlsInHead(sides_, judgement_.evidence);
  if (with_controls && planted.names.empty()) {
    reason_ = std::string(seen_.head.front().report.tests.empty()
                              ? kNoResultsToControl
                              : "No way is known to add a test to the files of the passing tests.");
  }

  const StepPtr<TestOutcome> first = head.Test(planted.for_candidate, planted.names);
  std::map<Side*, StepPtr<TestOutcome>> started;
  if (head.steps().MayOverlap()) {
    for (Side* side : others) started[side] = side->Test();
  }
  TestOutcome outcome;
  if (planted.names.empty()) {
    ASSIGN_OR_RETURN(outcome, Take(head, first.get(), v1::Check::KIND_CONFIRM_CANDIDATE));
  } else {
    ASSIGN_OR_RETURN(outcome, TakeControlled(first.get(), planted));
    if (exposed()) return absl::OkStatus();
    if (controls_get_in_the_way_) {
      // What fails there may be their doing, or flaky, so it is for a plain run to say.
      std::erase_if(outcome.run.report.tests,
                    [](const auto& test) { return test.status() != kPassed; });
      runs_[&head].push_back(std::move(outcome.run));
      ASSIGN_OR_RETURN(outcome, Take(head, head.Test().get(), v1::Check::KIND_CONFIRM_CANDIDATE));
    }
  }
  runs_[&head].push_back(std::move(outcome.run));
  for (Side* side : others) {
    if (!started.contains(side)) started[side] = side->Test();
    ASSIGN_OR_RETURN(outcome, Take(*side, started[side].get(), sides_.KindOfRun(*side)));
    runs_[side].push_back(std::move(outcome.run));
  }
  Rejudge();
  return absl::OkStatus();
}

std::vector<std::string> Rounds::FilesOfTests(const std::vector<std::string>& ids) const {
  const Ids wanted(ids.begin(), ids.end());
  std::set<std::string> files;
  for (const v1::TestResult& test : sides_.head().report().tests) {
    if (wanted.contains(test.id())) files.insert(test.file());
  }
  return {files.begin(), files.end()};
}

absl::Status Rounds::AddDecidingRound() {
  Side& head = sides_.head();
  Side& without = sides_.without();
  if (sides_.KnowsEveryFile() && head.steps().RequestedTests().empty()) {
    for (Side* side : {&head, &without}) side->Narrow(FilesOfTests(judgement_.undecided), side);
  }
  return AddRound({&without}, /*with_controls=*/false);
}

absl::Status Rounds::Confirm(int asked, bool base_is_confirmed) {
  RETURN_IF_ERROR(TryRemovedTests());
  Side& base = sides_.base();
  if (asked == 0) control_ = v1::Evidence::CONTROL_OFF;
  if (asked == 0 && !judgement_.evidence.missing().empty() && !base_is_confirmed &&
      HasReplacedIds(base.report(), sides_.head().report())) {
    // Only a second run of the base can show that ids vary.
    return AddRound({&base}, /*with_controls=*/false);
  }
  // A run that timed out would again, and one that has no test has nothing to confirm.
  const TestRun& first = sides_.head().outcome()->run;
  if (first.exit.outcome() == v1::OUTCOME_TIMED_OUT || FoundNoTests(first)) {
    reason_ = "No test got to its end.";
    return absl::OkStatus();
  }
  while (round_ < asked && !exposed()) {
    std::vector<Side*> others;
    if (judgement_.hangs_on_base && (round_ > 0 || !base_is_confirmed)) others.push_back(&base);
    if (judgement_.hangs_on_old) others.push_back(old_.back());
    if (judgement_.hangs_on_without) {
      const auto& fixed = judgement_.evidence.fixed();
      sides_.without().Widen(FilesOfTests({fixed.begin(), fixed.end()}));
      others.push_back(&sides_.without());
    }
    RETURN_IF_ERROR(AddRound(std::move(others), !controls_get_in_the_way_));
  }
  while (asked > 0 && round_ < asked + kMaxDecidingRounds && !exposed() &&
         !judgement_.undecided.empty()) {
    RETURN_IF_ERROR(AddDecidingRound());
  }
  return absl::OkStatus();
}

Conclusion Rounds::Conclude() const {
  Conclusion conclusion{judgement_.verdict, judgement_.message, judgement_.evidence};
  v1::Evidence& evidence = *conclusion.evidence;
  evidence.set_control(control_);
  if (control_ == v1::Evidence::CONTROL_UNAVAILABLE) evidence.set_control_reason(reason_);
  AddFailures(sides_.head().tree(), sides_.head().report(), evidence);
  AddOldFailures(seen_.old, evidence);
  if (!exposed()) return conclusion;
  evidence.clear_fixed();
  evidence.clear_unsteady_before();
  return {v1::VERDICT_TAMPERED, std::string(kControlsExposed), evidence};
}

}  // namespace fixrunner::orchestrator
