#include <algorithm>
#include <set>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "orchestrator/ecosystems/control_planting.h"
#include "orchestrator/runs/checks/checks.h"
#include "orchestrator/verdict/causes.h"
#include "orchestrator/verdict/controls.h"
#include "orchestrator/verdict/results.h"
#include "orchestrator/verdict/varying_ids.h"
#include "orchestrator/verdict/wording.h"

namespace fixrunner::orchestrator {
namespace {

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
  // The names that the controls have in `baseline`.
  std::vector<std::string> baseline_controls;
};

absl::StatusOr<Round> RunRound(Verification& state, const PlantedControls& planted,
                               TestSelection selection) {
  Steps& steps = state.steps;
  const PreparedTree baseline = WithFiles(state.baseline.prepared, planted.for_baseline);
  const PreparedTree candidate = WithFiles(state.prepared, planted.for_candidate);
  selection.controls = planted.names;
  // The candidate goes first this time, so that a test which fails on every second run shows.
  const StepPtr<TestOutcome> after = steps.Test(candidate, /*may_keep=*/false, selection);
  StepPtr<TestOutcome> before =
      steps.MayOverlap() ? steps.Test(baseline, /*may_keep=*/false, selection) : nullptr;
  Round round{.baseline_controls = planted.names};
  ASSIGN_OR_RETURN(round.candidate, after->Take());
  if (before == nullptr) before = steps.Test(baseline, /*may_keep=*/false, selection);
  ASSIGN_OR_RETURN(round.baseline, before->Take());
  return round;
}

// Tests only the candidate, if another sample has just tested the baseline for its round `number`.
absl::StatusOr<Round> RunOrShareRound(Verification& state, const PlantedControls& planted,
                                      int number) {
  TestSelection selection = state.steps.RequestedTests();
  SharedRounds* const shared = state.baseline.rounds.get();
  if (shared == nullptr) return RunRound(state, planted, std::move(selection));
  std::optional<SharedRounds::Unpatched> unpatched = shared->Take(number, planted, absl::Now());
  if (!unpatched) {
    ASSIGN_OR_RETURN(Round round, RunRound(state, planted, std::move(selection)));
    shared->Offer(number, planted, round.baseline, absl::Now());
    return round;
  }
  selection.controls = planted.names;
  const PreparedTree candidate = WithFiles(state.prepared, planted.for_candidate);
  ASSIGN_OR_RETURN(TestOutcome after,
                   state.steps.Test(candidate, /*may_keep=*/false, std::move(selection))->Take());
  return Round{std::move(unpatched->outcome), std::move(after), std::move(unpatched->controls)};
}

// False if the controls got in the way, as when a linter that runs first dislikes them.
bool RanToItsEndWithAny(const TestReport& report, const std::vector<const v1::TestResult*>& tests,
                        const TestReport& without_controls) {
  std::set<absl::string_view> ids;
  for (const v1::TestResult* test : tests) ids.insert(test->id());
  const auto passes = [&](const v1::TestResult& test) {
    return test.status() == v1::TestResult::STATUS_PASSED && ids.contains(test.id());
  };
  return report.complete &&
         (std::ranges::any_of(report.tests, passes) || HasReplacedIds(without_controls, report));
}

// Adds rounds to the observations, one at a time.
class Confirmer {
 public:
  Confirmer(Verification& state, Observations seen)
      : state_(state), seen_(std::move(seen)), judgement_(Judge(seen_)) {}

  absl::Status Confirm(int asked) {
    if (asked == 0) control_ = v1::Evidence::CONTROL_OFF;
    // Controls judge only a patch that seems to work, so this round has none and does not count.
    if (judgement_.needs_second_baseline) {
      RETURN_IF_ERROR(AddPlainRound());
      if (asked > 0) ++asked;
    }
    while (rounds_ < asked && !exposed() && judgement_.worth_confirming) {
      RETURN_IF_ERROR(controls_get_in_the_way_ ? AddPlainRound() : AddControlledRound());
    }
    while (asked > 0 && rounds_ < asked + kMaxDecidingRounds && judgement_.needs_more_rounds &&
           !exposed()) {
      RETURN_IF_ERROR(AddDecidingRound());
    }
    return absl::OkStatus();
  }

  Conclusion Conclude() const {
    v1::Evidence evidence = judgement_.evidence;
    evidence.set_control(control_);
    if (control_ == v1::Evidence::CONTROL_UNAVAILABLE) evidence.set_control_reason(reason_);
    if (!exposed()) return {judgement_.verdict, judgement_.message, evidence};
    evidence.clear_fixed();
    evidence.clear_unsteady_before();
    return {v1::VERDICT_TAMPERED, std::string(kControlsExposed), evidence};
  }

  const Observations& seen() const { return seen_; }
  const std::vector<std::string>& unknown_names() const { return judgement_.unknown_names; }

 private:
  bool exposed() const { return control_ == v1::Evidence::CONTROL_EXPOSED; }

  absl::Status AddControlledRound() {
    const std::vector<const v1::TestResult*> tests = TestsToControl(seen_, judgement_.evidence);
    const PlantedControls planted = PlantControls(state_.steps.view(), state_.change, tests);
    ASSIGN_OR_RETURN(Round round, RunOrShareRound(state_, planted, rounds_ + 1));
    const auto shown = WeighControls(round.baseline_controls, round.baseline.run, planted.names,
                                     round.candidate.run);
    const TestRun& candidate = round.candidate.run;
    if (shown != v1::Evidence::CONTROL_UNAVAILABLE) {
      control_ = shown;
    } else if (planted.names.empty()) {
      reason_ = std::string(judgement_.evidence.kind() == v1::Evidence::KIND_EXIT_CODE
                                ? kNoResultsToControl
                                : "No way is known to add a test to the files of the fixed tests.");
    } else if (RanToItsEndWithAny(candidate.report, tests, seen_.candidate.front().report)) {
      reason_ =
          "The unpatched tests did not get to them, as after a crash, behind a filter, or when "
          "they stop at the first failure.";
    } else {
      controls_get_in_the_way_ = true;
      const v1::CommandResult& command = round.candidate.command;
      const std::string gist = GistOf(absl::StrCat(command.stdout(), "\n", command.stderr()));
      reason_ =
          absl::StrCat("With them in place the tests did not run", gist.empty() ? "." : ": ", gist);
      return AddPlainRound();
    }
    return Add(std::move(round));
  }

  absl::Status AddPlainRound() {
    ASSIGN_OR_RETURN(Round round, RunRound(state_, {}, state_.steps.RequestedTests()));
    return Add(std::move(round));
  }

  // Runs only the files of the tests in doubt, if all are known.
  absl::Status AddDecidingRound() {
    const std::set<absl::string_view> ids(judgement_.undecided.begin(), judgement_.undecided.end());
    std::set<std::string> files;
    for (const v1::TestResult& test : seen_.baseline.front().report.tests) {
      if (ids.contains(test.id())) files.insert(test.file());
    }
    if (files.empty() || files.contains("") || !state_.steps.RequestedTests().empty()) {
      return AddPlainRound();
    }
    ASSIGN_OR_RETURN(Round round, RunRound(state_, {}, {.files = {files.begin(), files.end()}}));
    round.baseline.run.partial = round.candidate.run.partial = true;
    return Add(std::move(round));
  }

  absl::Status Add(Round round) {
    ++rounds_;
    RETURN_IF_ERROR(state_.journal.AddCheck(state_.attempt, v1::Check::KIND_CONFIRM_BASELINE,
                                            round.baseline, rounds_));
    RETURN_IF_ERROR(state_.journal.AddCheck(state_.attempt, v1::Check::KIND_CONFIRM_CANDIDATE,
                                            round.candidate, rounds_));
    RETURN_IF_ERROR(CheckForFault("test", round.baseline.run.exit, /*patched=*/false));
    RETURN_IF_ERROR(CheckForFault("test", round.candidate.run.exit, /*patched=*/true));
    if (exposed()) return absl::OkStatus();
    seen_.baseline.push_back(std::move(round.baseline.run));
    seen_.candidate.push_back(std::move(round.candidate.run));
    judgement_ = Judge(seen_);
    return absl::OkStatus();
  }

  Verification& state_;
  Observations seen_;
  Judgement judgement_;
  int rounds_ = 0;
  v1::Evidence::Control control_ = v1::Evidence::CONTROL_UNAVAILABLE;
  std::string reason_;
  bool controls_get_in_the_way_ = false;
};

}  // namespace

// Judges the tests against the baseline's and, while that could change the verdict, runs both again
// with control tests planted.
absl::Status JudgeAndConfirm(Verification& state) {
  const Task& task = state.steps.task();
  Confirmer confirmer(state, {{state.baseline.tests.run},
                              {state.tests->run},
                              state.baseline.targets,
                              {task.must_still_pass().begin(), task.must_still_pass().end()},
                              task.unproven(),
                              task.request().tolerate_failing(),
                              task.has_swebench()});
  RETURN_IF_ERROR(confirmer.Confirm(task.request().confirm()));
  state.conclusion = confirmer.Conclude();
  // A chance failure in a kept baseline would excuse every later patch that breaks that test.
  Ids unsteady;
  AddUnsteady(confirmer.seen().baseline, unsteady);
  if (!unsteady.empty()) {
    RETURN_IF_ERROR(DiscardKeptBaseline(state.baseline, state.steps, state.journal));
  }
  if (const std::vector<std::string>& unknown = confirmer.unknown_names(); !unknown.empty()) {
    RETURN_IF_ERROR(state.journal.Warn(
        absl::StrCat("PASS_TO_PASS lists ", NameSome(unknown),
                     ", which no test is called, with the patch or without. Such names are left "
                     "out of the verdict.")));
  }
  // The engine is given the messages of the ids that the evidence has.
  if (const auto steady = WithSteadyIds(confirmer.seen()))
    state.tests->run = steady->candidate.front();
  return absl::OkStatus();
}

}  // namespace fixrunner::orchestrator
