#include "orchestrator/runs/trial.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "common/text.h"
#include "orchestrator/detection/detection.h"
#include "orchestrator/verdict/wording.h"

namespace fixrunner {
namespace {

// An error if the command's end says nothing about the code. Only a patch can be blamed for
// hitting a limit.
absl::Status CheckForFault(absl::string_view step, const v1::Exit& exit, bool patched) {
  const bool hit_limit = exit.outcome() == v1::OUTCOME_MEMORY_LIMIT ||
                         exit.outcome() == v1::OUTCOME_PROCESS_LIMIT ||
                         exit.outcome() == v1::OUTCOME_DISK_LIMIT;
  if (exit.outcome() != v1::OUTCOME_NOT_STARTED && (!hit_limit || patched)) return absl::OkStatus();
  return absl::FailedPreconditionError(absl::StrCat("The ", step, " command ", DescribeExit(exit)));
}

bool InstallFailed(const Installation& installation) { return installation.snapshot.id().empty(); }

std::string DescribeFailedInstall(const v1::Exit& exit) {
  std::string text = absl::StrCat("install command ", DescribeExit(exit), ".");
  if (!exit.refused_hosts().empty()) {
    absl::StrAppend(&text, " It was kept from reaching ", absl::StrJoin(exit.refused_hosts(), ", "),
                    "; INSTALL_ALLOWED_HOSTS decides that.");
  }
  return text;
}

v1::RunStatus PassedIf(bool passed) {
  return passed ? v1::RUN_STATUS_PASSED : v1::RUN_STATUS_FAILED;
}

}  // namespace

Trial::Trial(const Job& job, const Tree& source, Steps& steps, Journal& journal)
    : job_(job),
      source_(source),
      steps_(steps),
      journal_(journal),
      targets_(job.request.targets().begin(), job.request.targets().end()) {}

absl::StatusOr<Conclusion> Trial::Begin() {
  ASSIGN_OR_RETURN(std::optional<Conclusion> install_failure, InstallSource());
  if (install_failure) return *std::move(install_failure);

  ASSIGN_OR_RETURN(test_attempt_, journal_.Begin(v1::PHASE_INITIAL_TEST));
  ASSIGN_OR_RETURN(TestOutcome outcome, RunTests(baseline_));
  baseline_run_ = std::move(outcome.run);
  const bool needs_repair = NeedsRepair(baseline_run_, targets_);
  RETURN_IF_ERROR(EndTestAttempt(!needs_repair));

  const v1::Evidence evidence = BaselineEvidence(baseline_run_);
  if (needs_repair) {
    return Conclusion{v1::VERDICT_NOT_FIXED,
                      absl::StrCat("The test command ", DescribeExit(baseline_run_.exit), "."),
                      evidence};
  }
  return Build(baseline_, nullptr,
               {v1::VERDICT_ALREADY_PASSING,
                absl::StrCat(targets_.empty() ? "The tests" : "The targets",
                             " pass as they are, so no patch was tried."),
                evidence});
}

absl::StatusOr<Conclusion> Trial::Verify(const Proposal& proposal) {
  RETURN_IF_ERROR(journal_.AddPatch(test_attempt_, proposal.summary, source_, proposal.change));
  ASSIGN_OR_RETURN(test_attempt_, journal_.Begin(v1::PHASE_AFTER_PATCH));

  Subject candidate{baseline_.installation, proposal.change};
  Tree patched = WithChange(source_, proposal.change);
  const v1::Argv& install = job_.request.commands().install();
  if (!install.words().empty() && MustRepeatInstall(source_, patched, install)) {
    ASSIGN_OR_RETURN(std::optional<Conclusion> failure, Reinstall(std::move(patched), candidate));
    if (failure) return *std::move(failure);
  }

  // The build does not depend on the tests. If they fail, it is cancelled and never shown.
  StepPtr<v1::CommandResult> build;
  if (HasBuild() && steps_.MayOverlap()) build = steps_.Build(candidate);
  ASSIGN_OR_RETURN(TestOutcome outcome, RunTests(candidate));
  ASSIGN_OR_RETURN(Conclusion conclusion, JudgeAndConfirm(candidate, std::move(outcome.run)));
  RETURN_IF_ERROR(EndTestAttempt(conclusion.verdict == v1::VERDICT_FIXED));
  if (conclusion.verdict != v1::VERDICT_FIXED) return conclusion;
  return Build(candidate, std::move(build), std::move(conclusion));
}

absl::StatusOr<std::optional<Conclusion>> Trial::InstallSource() {
  if (job_.request.commands().install().words().empty()) {
    ASSIGN_OR_RETURN(Installation bare, steps_.Install(source_)->Take());
    baseline_.installation = std::make_shared<Installation>(std::move(bare));
    return std::nullopt;
  }
  ASSIGN_OR_RETURN(v1::Attempt attempt, journal_.Begin(v1::PHASE_INSTALL));
  ASSIGN_OR_RETURN(Installation installation, journal_.Follow(*steps_.Install(source_), attempt));
  *attempt.mutable_command() = *installation.command;
  attempt.set_cached(installation.cached);
  if (installation.precompile) {
    RETURN_IF_ERROR(
        journal_.AddCheck(attempt, v1::Check::KIND_PRECOMPILE, *installation.precompile));
  }
  const absl::Status fault = CheckForFault("install", attempt.command().exit(), /*patched=*/false);
  attempt.set_status(fault.ok() ? PassedIf(!InstallFailed(installation)) : v1::RUN_STATUS_ERROR);
  RETURN_IF_ERROR(journal_.Save(attempt));
  RETURN_IF_ERROR(fault);
  if (InstallFailed(installation)) {
    return Conclusion{v1::VERDICT_INSTALL_FAILED,
                      "The " + DescribeFailedInstall(attempt.command().exit())};
  }
  baseline_.installation = std::make_shared<Installation>(std::move(installation));
  return std::nullopt;
}

absl::StatusOr<std::optional<Conclusion>> Trial::Reinstall(Tree patched, Subject& candidate) {
  ASSIGN_OR_RETURN(Installation installation, steps_.Install(std::move(patched))->Take());
  const v1::Exit exit = installation.command->exit();
  RETURN_IF_ERROR(
      journal_.AddCheck(test_attempt_, v1::Check::KIND_REINSTALL, *installation.command));
  RETURN_IF_ERROR(CheckForFault("install", exit, /*patched=*/true));
  if (InstallFailed(installation)) {
    RETURN_IF_ERROR(EndTestAttempt(/*passed=*/false));
    return Conclusion{v1::VERDICT_INSTALL_FAILED,
                      "With the patch the " + DescribeFailedInstall(exit),
                      BaselineEvidence(baseline_run_)};
  }
  candidate = {std::make_shared<Installation>(std::move(installation))};
  return std::nullopt;
}

absl::StatusOr<TestOutcome> Trial::RunTests(const Subject& subject) {
  ASSIGN_OR_RETURN(TestOutcome outcome, journal_.Follow(*steps_.Test(subject), test_attempt_));
  last_workspace_ = std::move(outcome.workspace);
  *test_attempt_.mutable_command() = outcome.command;
  RETURN_IF_ERROR(journal_.AddTests(test_attempt_, outcome.run.report.tests));
  RETURN_IF_ERROR(journal_.Save(test_attempt_));
  RETURN_IF_ERROR(
      CheckForFault("test", outcome.run.exit, test_attempt_.phase() == v1::PHASE_AFTER_PATCH));
  return outcome;
}

absl::StatusOr<Conclusion> Trial::JudgeAndConfirm(const Subject& candidate, TestRun run) {
  Observations seen{.baseline = {baseline_run_}, .targets = targets_};
  seen.candidate.push_back(std::move(run));
  Judgement judgement = Judge(seen);
  for (int round = 1; round <= job_.request.confirm() && judgement.worth_confirming; ++round) {
    RETURN_IF_ERROR(Confirm(candidate, round, seen));
    judgement = Judge(seen);
  }
  judgement.evidence.set_control(job_.request.confirm() == 0 ? v1::Evidence::CONTROL_OFF
                                                             : v1::Evidence::CONTROL_UNAVAILABLE);
  return Conclusion{judgement.verdict, judgement.message, judgement.evidence};
}

absl::Status Trial::Confirm(const Subject& candidate, int round, Observations& seen) {
  // The candidate goes first this time, so that a test which fails on every second run shows.
  const StepPtr<TestOutcome> after_step = steps_.Test(candidate);
  StepPtr<TestOutcome> before_step = steps_.MayOverlap() ? steps_.Test(baseline_) : nullptr;
  ASSIGN_OR_RETURN(TestOutcome after, after_step->Take());
  if (before_step == nullptr) before_step = steps_.Test(baseline_);
  ASSIGN_OR_RETURN(TestOutcome before, before_step->Take());

  RETURN_IF_ERROR(
      journal_.AddCheck(test_attempt_, v1::Check::KIND_CONFIRM_BASELINE, before.command, round));
  RETURN_IF_ERROR(
      journal_.AddCheck(test_attempt_, v1::Check::KIND_CONFIRM_CANDIDATE, after.command, round));
  RETURN_IF_ERROR(CheckForFault("test", before.run.exit, /*patched=*/false));
  RETURN_IF_ERROR(CheckForFault("test", after.run.exit, /*patched=*/true));
  seen.baseline.push_back(std::move(before.run));
  seen.candidate.push_back(std::move(after.run));
  return absl::OkStatus();
}

absl::StatusOr<Conclusion> Trial::Build(const Subject& subject, StepPtr<v1::CommandResult> step,
                                        Conclusion passed) {
  if (!HasBuild()) return passed;
  const bool patched = passed.verdict == v1::VERDICT_FIXED;
  ASSIGN_OR_RETURN(v1::Attempt attempt, journal_.Begin(v1::PHASE_BUILD));
  if (step == nullptr) step = steps_.Build(subject);
  ASSIGN_OR_RETURN(*attempt.mutable_command(), journal_.Follow(*step, attempt));
  const v1::Exit exit = attempt.command().exit();
  const absl::Status fault = CheckForFault("build", exit, patched);
  attempt.set_status(fault.ok() ? PassedIf(Succeeded(exit)) : v1::RUN_STATUS_ERROR);
  RETURN_IF_ERROR(journal_.Save(attempt));
  RETURN_IF_ERROR(fault);
  if (Succeeded(exit)) return passed;

  bool counts = !job_.build_detected;
  if (job_.build_detected && patched) {
    ASSIGN_OR_RETURN(counts, BaselineBuilds(attempt));
  }
  if (counts) {
    return Conclusion{
        v1::VERDICT_BUILD_FAILED,
        absl::StrCat("The tests pass, but the build command ", DescribeExit(exit), "."),
        passed.evidence};
  }
  RETURN_IF_ERROR(
      journal_.Warn(absl::StrCat("The detected build command ", DescribeExit(exit),
                                 ". It fails without any patch, so it does not count.")));
  return passed;
}

absl::StatusOr<bool> Trial::BaselineBuilds(v1::Attempt& attempt) {
  ASSIGN_OR_RETURN(const v1::CommandResult result, steps_.Build(baseline_)->Take());
  RETURN_IF_ERROR(journal_.AddCheck(attempt, v1::Check::KIND_BASELINE_BUILD, result));
  RETURN_IF_ERROR(CheckForFault("build", result.exit(), /*patched=*/false));
  return Succeeded(result.exit());
}

absl::Status Trial::EndTestAttempt(bool passed) {
  test_attempt_.set_status(PassedIf(passed));
  return journal_.Save(test_attempt_);
}

bool Trial::HasBuild() const {
  return job_.request.run_build_after_tests_pass() &&
         !job_.request.commands().build().words().empty();
}

}  // namespace fixrunner
