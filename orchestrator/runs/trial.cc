#include "orchestrator/runs/trial.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "common/text.h"
#include "orchestrator/ecosystems/detection.h"
#include "orchestrator/ecosystems/glob.h"
#include "orchestrator/runs/faults.h"

namespace fixrunner::orchestrator {
namespace {

bool InstallFailed(const Installation& installation) { return installation.snapshot.id().empty(); }

std::string DescribeFailedInstall(const v1::Exit& exit) {
  std::string text = absl::StrCat("install command ", DescribeExit(exit), ".");
  if (!exit.refused_hosts().empty()) {
    absl::StrAppend(&text, " It was kept from reaching ", absl::StrJoin(exit.refused_hosts(), ", "),
                    "; INSTALL_ALLOWED_HOSTS decides that.");
  }
  return text;
}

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

std::set<std::string> TouchedWithInstall(const TestOutcome& outcome, const PreparedTree& subject) {
  std::set<std::string> touched = outcome.touched;
  touched.insert(subject.installation->touched.begin(), subject.installation->touched.end());
  return touched;
}

v1::RunStatus PassedIf(bool passed) {
  return passed ? v1::RUN_STATUS_PASSED : v1::RUN_STATUS_FAILED;
}

}  // namespace

Trial::Trial(const Job& job, const Grading& grading, const HiddenTests& hidden, Steps& steps,
             Journal& journal)
    : job_(job),
      grading_(grading),
      hidden_(hidden),
      source_(hidden.tree()),
      steps_(steps),
      journal_(journal),
      targets_(job.request.targets().begin(), job.request.targets().end()),
      plain_project_{hidden.plain_source(), job.request.commands(), steps.project().junit} {}

absl::StatusOr<Conclusion> Trial::Begin() {
  ASSIGN_OR_RETURN(std::optional<Conclusion> install_failure, InstallSource());
  if (install_failure) return *std::move(install_failure);

  ASSIGN_OR_RETURN(test_attempt_, journal_.Begin(v1::PHASE_INITIAL_TEST));
  ASSIGN_OR_RETURN(TestOutcome outcome, TestBaseline());
  baseline_.run = std::move(outcome.run);
  baseline_.subject.report_source = outcome.source;
  baseline_last_output_ = last_output_;
  generated_ = outcome.touched;
  touched_by_baseline_ = TouchedWithInstall(outcome, baseline_.subject);
  protection_.emplace(steps_.project(), job_.request, baseline_.run.report);
  if (!hidden_.empty())
    plain_protection_.emplace(plain_project_, job_.request, baseline_.run.report);
  const bool needs_repair = NeedsRepair(baseline_.run, targets_);
  RETURN_IF_ERROR(EndTestAttempt(!needs_repair));
  if (const std::string unknown = DescribeUnknownTargets(baseline_.run, targets_);
      !unknown.empty()) {
    RETURN_IF_ERROR(journal_.Warn(unknown));
  }

  const v1::Evidence evidence = BaselineEvidence(baseline_.run);
  if (needs_repair) {
    const Conclusion failing{v1::VERDICT_NOT_FIXED, "The tests fail without a patch.", evidence};
    NoteFeedback(failing);
    return failing;
  }
  return Build(baseline_.subject, nullptr,
               {v1::VERDICT_ALREADY_PASSING,
                absl::StrCat(targets_.empty() ? "The tests" : "The targets",
                             " pass as they are, so no patch was tried."),
                evidence});
}

absl::StatusOr<TestOutcome> Trial::TestBaseline() {
  if (grading_.baseline == nullptr) return RunTests(baseline_.subject);
  SharedBaseline& shared = *grading_.baseline;
  const KeyLocks::Hold hold = shared.lock.Lock("", steps_.stop());
  if (hold == nullptr) return absl::CancelledError();
  if (shared.outcome) {
    test_attempt_.set_cached(true);
    RETURN_IF_ERROR(RecordTests(*shared.outcome));
  } else {
    ASSIGN_OR_RETURN(shared.outcome, RunTests(baseline_.subject));
  }
  const TestOutcome& outcome = *shared.outcome;
  return TestOutcome{outcome.command, outcome.run, outcome.source, outcome.touched};
}

absl::StatusOr<PreparedTree> Trial::SubjectForEngine() {
  const v1::Engine engine = job_.request.engine();
  const bool forks = engine == v1::ENGINE_MODEL || engine == v1::ENGINE_AGENT;
  if (hidden_.empty() || !forks) return baseline_.subject;
  ASSIGN_OR_RETURN(Installation plain, steps_.Install(hidden_.plain_source())->Take());
  if (InstallFailed(plain)) {
    return absl::FailedPreconditionError("Without the hidden tests the " +
                                         DescribeFailedInstall(plain.command->exit()));
  }
  return PreparedTree{.installation = std::make_shared<Installation>(std::move(plain))};
}

const Protection& Trial::ProtectionForEngine() const {
  return plain_protection_ ? *plain_protection_ : *protection_;
}

absl::StatusOr<EngineContext> Trial::AssignRepair() {
  ASSIGN_OR_RETURN(v1::Usage spent, journal_.Spent());
  ASSIGN_OR_RETURN(const PreparedTree subject, SubjectForEngine());
  return EngineContext{
      .request = job_.request,
      .source = hidden_.plain_source(),
      .reference_summary = job_.patch_summary,
      .fork = [this, subject] { return steps_.Fork(subject); },
      .environment = subject.installation->environment,
      .is_protected = [this](absl::string_view path) { return ProtectionForEngine().Covers(path); },
      .generated = generated_,
      .record = [this](const v1::TranscriptEntry& entry) { return journal_.Record(entry); },
      .spent = std::move(spent),
      .stop = steps_.stop()};
}

void Trial::NoteFeedback(const Conclusion& conclusion) {
  feedback_ = hidden_.empty() ? FeedbackOf(conclusion, last_output_) : Feedback{.is_hidden = true};
  feedback_.attempt_number = test_attempt_.number();
}

absl::StatusOr<Conclusion> Trial::Verify(const Proposal& proposal) {
  last_output_ = baseline_last_output_;
  SiftedChange sifted = ProtectionForEngine().Sift(proposal.change);
  std::vector<std::string> openly_set_aside = sifted.set_aside;
  const Change change = hidden_.empty() ? sifted.kept : hidden_.PutOnTopOf(sifted, *protection_);
  RETURN_IF_ERROR(
      journal_.AddPatch(test_attempt_, proposal.summary, hidden_.plain_source(), sifted.kept));
  Conclusion conclusion{v1::VERDICT_TAMPERED, "Every edit was to a protected path.",
                        BaselineEvidence(baseline_.run)};
  if (!change.empty()) {
    ASSIGN_OR_RETURN(conclusion, VerifyKept(change));
  }
  NoteFeedback(conclusion);
  feedback_.set_aside = std::move(openly_set_aside);
  NoteSetAside(sifted.set_aside, conclusion);
  return conclusion;
}

absl::StatusOr<Conclusion> Trial::VerifyKept(const Change& change) {
  ASSIGN_OR_RETURN(test_attempt_, journal_.Begin(v1::PHASE_AFTER_PATCH));
  PreparedTree candidate = baseline_.subject;
  candidate.files = change;
  Tree patched = WithChange(source_, change);
  const v1::Argv& install = job_.request.commands().install();
  if (!install.words().empty() && MustRepeatInstall(source_, patched, install)) {
    ASSIGN_OR_RETURN(std::optional<Conclusion> failure, Reinstall(std::move(patched), candidate));
    if (failure) return *std::move(failure);
  }

  // The build does not depend on the tests. If they fail, it is cancelled and never shown.
  StepPtr<v1::CommandResult> build;
  if (HasBuild() && steps_.MayOverlap()) build = steps_.Build(candidate);
  ASSIGN_OR_RETURN(TestOutcome outcome, RunTests(candidate));
  const std::vector<std::string> changed = ProtectedAmong(TouchedWithInstall(outcome, candidate));
  if (!changed.empty()) {
    RETURN_IF_ERROR(EndTestAttempt(/*passed=*/false));
    return Conclusion{v1::VERDICT_TAMPERED,
                      absl::StrCat("The patched code changed protected files while it ran: ",
                                   NameSome(changed), ". If the tests are meant to, --allow them."),
                      BaselineEvidence(baseline_.run)};
  }
  ASSIGN_OR_RETURN(Conclusion conclusion,
                   JudgeAndConfirm(baseline_, {candidate, std::move(outcome.run)}, change,
                                   grading_.must_still_pass, steps_, journal_, test_attempt_));
  RETURN_IF_ERROR(EndTestAttempt(conclusion.verdict == v1::VERDICT_FIXED));
  if (conclusion.verdict != v1::VERDICT_FIXED) return conclusion;
  return Build(candidate, std::move(build), std::move(conclusion));
}

absl::StatusOr<std::optional<Conclusion>> Trial::InstallSource() {
  if (job_.request.commands().install().words().empty()) {
    ASSIGN_OR_RETURN(Installation bare, steps_.Install(source_)->Take());
    baseline_.subject.installation = std::make_shared<Installation>(std::move(bare));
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
  baseline_.subject.installation = std::make_shared<Installation>(std::move(installation));
  return std::nullopt;
}

absl::StatusOr<std::optional<Conclusion>> Trial::Reinstall(Tree patched, PreparedTree& candidate) {
  ASSIGN_OR_RETURN(Installation installation, steps_.Install(std::move(patched))->Take());
  const v1::Exit exit = installation.command->exit();
  last_output_.command = *installation.command;
  RETURN_IF_ERROR(
      journal_.AddCheck(test_attempt_, v1::Check::KIND_REINSTALL, *installation.command));
  RETURN_IF_ERROR(CheckForFault("install", exit, /*patched=*/true));
  if (InstallFailed(installation)) {
    RETURN_IF_ERROR(EndTestAttempt(/*passed=*/false));
    return Conclusion{v1::VERDICT_INSTALL_FAILED,
                      "With the patch the " + DescribeFailedInstall(exit),
                      BaselineEvidence(baseline_.run)};
  }
  // A patch may not add protected files by way of the install either. But an allowed change to a
  // manifest rightly brings a new lockfile and new dependencies.
  if (!job_.request.allow().empty()) installation.touched.clear();
  candidate.files.clear();
  for (const std::string& path : installation.touched) {
    const bool is_new = !source_.contains(path) && !touched_by_baseline_.contains(path);
    if (is_new && protection_->Covers(path)) candidate.files.emplace(path, std::nullopt);
  }
  candidate.installation = std::make_shared<Installation>(std::move(installation));
  return std::nullopt;
}

absl::StatusOr<TestOutcome> Trial::RunTests(const PreparedTree& subject) {
  ASSIGN_OR_RETURN(TestOutcome outcome, journal_.Follow(*steps_.Test(subject), test_attempt_));
  last_workspace_ = std::exchange(outcome.workspace, std::nullopt);
  RETURN_IF_ERROR(RecordTests(outcome));
  return outcome;
}

absl::Status Trial::RecordTests(const TestOutcome& outcome) {
  last_output_ = {outcome.run.report.tests, outcome.command};
  *test_attempt_.mutable_command() = outcome.command;
  RETURN_IF_ERROR(journal_.AddTests(test_attempt_, outcome.run.report.tests));
  RETURN_IF_ERROR(journal_.Save(test_attempt_));
  return CheckForFault("test", outcome.run.exit, test_attempt_.phase() == v1::PHASE_AFTER_PATCH);
}

std::vector<std::string> Trial::ProtectedAmong(const std::set<std::string>& touched) const {
  std::vector<std::string> paths;
  for (const std::string& path : touched) {
    if (source_.contains(path) && protection_->Covers(path) &&
        !touched_by_baseline_.contains(path)) {
      paths.push_back(path);
    }
  }
  return paths;
}

absl::StatusOr<Conclusion> Trial::Build(const PreparedTree& subject,
                                        StepPtr<v1::CommandResult> step, Conclusion passed) {
  if (!HasBuild()) return passed;
  const bool patched = passed.verdict == v1::VERDICT_FIXED;
  ASSIGN_OR_RETURN(v1::Attempt attempt, journal_.Begin(v1::PHASE_BUILD));
  if (step == nullptr) step = steps_.Build(subject);
  ASSIGN_OR_RETURN(*attempt.mutable_command(), journal_.Follow(*step, attempt));
  last_output_.command = attempt.command();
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
  ASSIGN_OR_RETURN(const v1::CommandResult result, steps_.Build(baseline_.subject)->Take());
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

}  // namespace fixrunner::orchestrator
