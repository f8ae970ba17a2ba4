#include "orchestrator/verdict/judge.h"

#include <algorithm>
#include <functional>
#include <set>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "orchestrator/verdict/causes.h"
#include "orchestrator/verdict/named_tests.h"
#include "orchestrator/verdict/results.h"
#include "orchestrator/verdict/varying_ids.h"
#include "orchestrator/verdict/wording.h"

namespace fixrunner::orchestrator {
namespace {

// Sorts the tests of a baseline and a candidate into the lists of the evidence.
class Comparison {
 public:
  Comparison(const Observations& seen, const ListedTests& listed)
      : seen_(seen),
        before_report_(seen.baseline.front().report),
        all_before_(ResultsOf(seen.baseline)),
        all_after_(ResultsOf(seen.candidate)),
        before_(all_before_.front()),
        after_(all_after_.front()) {
    FindFlaky();
    findings_.evidence.set_kind(v1::Evidence::KIND_PER_TEST);

    const TestReport& after_report = seen.candidate.front().report;
    const WholeIds& named = listed.targets;
    const WholeIds& required = listed.must_still_pass;
    for (const v1::TestResult& test : before_report_.tests) {
      if (test.status() == kPassed) {
        CheckStillPasses(test.id());
      } else if (required.contains(test.id()) && !named.contains(test.id()) &&
                 FailsRegardless(test.id())) {
        BlameEnvironment(test.id(), test);
      } else if (named.empty() ? test.status() == kFailed : named.contains(test.id())) {
        CheckTarget(test.id());
      } else if (required.contains(test.id()) && !StaysSkipped(test.id())) {
        CheckStillPasses(test.id());
      }
    }
    for (const std::string& id : named) {
      if (before_.Of(id) == kAbsent) CheckTarget(id);
    }
    const bool targets_pass =
        findings_.evidence.still_failing().empty() && findings_.missing_targets == 0;
    for (const std::string& id : required) {
      if (before_.Of(id) == kAbsent && !named.contains(id)) CheckUnreached(id, targets_pass);
    }
    for (const v1::TestResult& test : after_report.tests) {
      if (required.contains(test.id())) continue;
      if (test.status() == kFailed && !named.contains(test.id())) CheckFailureIsKnown(test.id());
      if (test.status() == v1::TestResult::STATUS_SKIPPED && before_.Of(test.id()) == kAbsent) {
        findings_.new_skips.push_back(test.id());
      }
    }
  }

  Findings Take() {
    for (const absl::string_view id : flaky_) findings_.evidence.add_flaky(std::string(id));
    return std::move(findings_);
  }

 private:
  static std::vector<Results> ResultsOf(const std::vector<TestRun>& runs) {
    std::vector<Results> results;
    for (const TestRun& run : runs) results.emplace_back(run.report);
    return results;
  }

  void FindFlaky() {
    AddUnsteady(seen_.candidate, unsteady_after_);
    AddPassesOnRetry(seen_.candidate, unsteady_after_);
    flaky_ = unsteady_after_;
    AddUnsteady(seen_.baseline, flaky_);
    AddComingAndGoing(seen_.baseline, flaky_);
    // Having needed a retry does not excuse a test that now fails every try.
    Ids retried;
    AddPassesOnRetry(seen_.baseline, retried);
    for (const absl::string_view id : retried) {
      if (after_.Of(id) == kPassed) flaky_.insert(id);
    }
  }

  bool AlwaysPassesAfter(const std::string& id) const {
    for (size_t i = 0; i < all_after_.size(); ++i) {
      if (all_after_[i].Of(id) != kPassed && !seen_.candidate[i].had_controls) return false;
    }
    return !unsteady_after_.contains(id);
  }

  void CheckUnsteadyTarget(const std::string& id) {
    if (!AlwaysPassesAfter(id)) return;
    const auto failed = [&](const Results& run) { return run.Of(id) == kFailed; };
    if (std::ranges::count_if(all_before_, failed) < kFailuresThatDecide) {
      return findings_.undecided.push_back(id);
    }
    flaky_.erase(id);
    findings_.evidence.add_fixed(id);
    findings_.evidence.add_unsteady_before(id);
  }

  bool FailsRegardless(const std::string& id) const {
    return seen_.unproven && before_.Of(id) == kFailed && after_.Of(id) == kFailed &&
           !flaky_.contains(id);
  }

  void BlameEnvironment(const std::string& id, const v1::TestResult& failure) {
    if (findings_.failing_regardless.empty()) findings_.their_error = GistOf(failure.message());
    findings_.failing_regardless.push_back(id);
  }

  // For one that must still pass. If its file holds no target and never loads, no patch is why.
  void CheckUnreached(const std::string& id, bool targets_pass) {
    for (const auto& [group, prefix] : before_report_.failed_groups) {
      if (targets_pass && after_.Of(id) == kAbsent && absl::StartsWith(id, prefix) &&
          FailsRegardless(group)) {
        return BlameEnvironment(
            id, *std::ranges::find(before_report_.tests, group, &v1::TestResult::id));
      }
    }
    CheckStillPasses(id);
  }

  bool StaysSkipped(const std::string& id) const {
    return before_.Of(id) == v1::TestResult::STATUS_SKIPPED && after_.Of(id) == before_.Of(id);
  }

  void CheckTarget(const std::string& id) {
    if (flaky_.contains(id)) return CheckUnsteadyTarget(id);
    TestStatus status = after_.Of(id);
    const auto group = before_report_.failed_groups.find(id);
    if (status == kAbsent && group != before_report_.failed_groups.end() &&
        after_.AnyPassed(group->second)) {
      status = kPassed;
    }
    if (status == kPassed) return findings_.evidence.add_fixed(id);
    if (status == kFailed) return findings_.evidence.add_still_failing(id);
    findings_.evidence.add_missing(id);
    ++findings_.missing_targets;
  }

  void CheckStillPasses(const std::string& id) {
    const TestStatus status = after_.Of(id);
    if (status == kPassed || flaky_.contains(id)) return;
    if (status == kFailed) return findings_.evidence.add_broken(id);
    findings_.evidence.add_missing(id);
  }

  // A failure that the baseline did not get to, or skipped, counts against the candidate, unless a
  // benchmark has said which tests its fix makes pass.
  void CheckFailureIsKnown(const std::string& id) {
    if (seen_.lists_are_published && !seen_.targets.empty()) return;
    const TestStatus status = before_.Of(id);
    if (status == kPassed || status == kFailed || flaky_.contains(id)) return;
    findings_.new_failures.push_back(id);
  }

  const Observations& seen_;
  const TestReport& before_report_;
  const std::vector<Results> all_before_;
  const std::vector<Results> all_after_;
  const Results& before_;
  const Results& after_;
  Ids unsteady_after_;
  Ids flaky_;
  Findings findings_;
};

// Whether the candidate never crashed, and the baseline did every time or too often for luck.
bool CrashIsGone(const Observations& seen) {
  const auto crashes = std::ranges::count_if(seen.baseline, std::not_fn(IsAccountedFor));
  return (crashes == std::ssize(seen.baseline) || crashes >= kFailuresThatDecide) &&
         std::ranges::all_of(seen.candidate, IsAccountedFor);
}

// What stopped a run before its first test. Empty if nothing did, or nothing says.
std::string StartUpError(const TestRun& run) {
  const TestReport& report = run.report;
  if (report.tests.size() > report.failed_groups.size() ||
      run.exit.outcome() != v1::OUTCOME_EXITED) {
    return "";
  }
  return report.tests.empty() ? run.error : ErrorIn(report.tests.front().message());
}

std::string SharedStartUpError(const Observations& seen) {
  const std::string error = StartUpError(seen.baseline.front());
  return error == StartUpError(seen.candidate.front()) ? error : "";
}

Judgement JudgeByExitCode(const Observations& seen) {
  v1::Evidence evidence;
  evidence.set_kind(v1::Evidence::KIND_EXIT_CODE);
  const v1::Exit& exit = seen.candidate.front().exit;
  if (!Succeeded(exit)) {
    const std::string error = SharedStartUpError(seen);
    return {
        v1::VERDICT_NOT_FIXED,
        absl::StrCat(
            "With the patch the test command ", DescribeExit(exit),
            error.empty() ? "" : absl::StrCat(", with the same error as without it (", error, ")"),
            "."),
        evidence};
  }
  if (!CrashIsGone(seen)) {
    return {.verdict = v1::VERDICT_FLAKY,
            .message = "The test command both passes and fails on the same code.",
            .evidence = evidence,
            .needs_more_rounds = std::ranges::all_of(seen.candidate, IsAccountedFor)};
  }
  return {v1::VERDICT_FIXED,
          absl::StrCat("The test command failed",
                       std::ranges::any_of(seen.baseline, IsAccountedFor) ? " now and then" : "",
                       ", and passes with the patch. It gave no per-test results, so "
                       "only its exit code shows this, which is weaker evidence."),
          evidence, /*worth_confirming=*/true};
}

v1::Verdict VerdictOf(const Observations& seen, const Findings& findings) {
  const v1::Evidence& evidence = findings.evidence;
  if (!evidence.still_failing().empty() || findings.missing_targets > 0)
    return v1::VERDICT_NOT_FIXED;
  if (!findings.failing_as_before.empty() && !(seen.tolerate_failing && findings.may_tolerate))
    return v1::VERDICT_NOT_FIXED;
  if (findings.crash_remains || !findings.failing_regardless.empty()) return v1::VERDICT_NOT_FIXED;
  const bool crash_is_fixed = findings.crash_is_target && CrashIsGone(seen);
  if (!evidence.broken().empty() || !evidence.missing().empty()) return v1::VERDICT_REGRESSED;
  if (findings.exit_is_unexplained) return v1::VERDICT_NOT_FIXED;
  if (findings.rerun_was_cut_short) return v1::VERDICT_FLAKY;
  return evidence.fixed().empty() && !crash_is_fixed ? v1::VERDICT_FLAKY : v1::VERDICT_FIXED;
}

// Once a patch has fixed something, or may turn out to have, sets apart what it left as it was.
void SetApartOldFailures(const Observations& seen, Findings& findings) {
  findings.may_tolerate = seen.targets.empty() && seen.must_still_pass.empty();
  const bool may_be_progress =
      !findings.undecided.empty() || (findings.crash_is_target && CrashIsGone(seen));
  if (findings.evidence.fixed().empty() && !(seen.tolerate_failing && may_be_progress)) return;
  const Results before(seen.baseline.front().report);
  for (const std::string& id : std::exchange(*findings.evidence.mutable_still_failing(), {})) {
    before.Of(id) == kFailed ? findings.failing_as_before.push_back(id)
                             : findings.evidence.add_still_failing(id);
  }
}

Judgement JudgeByTests(const Observations& seen) {
  const TestRun& baseline = seen.baseline.front();
  const TestRun& candidate = seen.candidate.front();
  ListedTests listed = ResolveLists(seen);
  Findings findings = Comparison(seen, listed).Take();
  v1::Evidence& evidence = findings.evidence;

  findings.crash_is_target = seen.targets.empty() && !IsAccountedFor(baseline);
  const bool finished = candidate.report.complete && IsAccountedFor(candidate) &&
                        Results(candidate.report).AnyPassed("");
  // A group that did not load hides how many tests it has, so a run that stops early proves
  // nothing.
  findings.crash_remains =
      (findings.crash_is_target || !baseline.report.failed_groups.empty()) && !finished;
  findings.exit_is_unexplained = !IsAccountedFor(candidate);
  findings.rerun_was_cut_short = std::ranges::any_of(seen.candidate, [](const TestRun& run) {
    return run.exit.outcome() != v1::OUTCOME_EXITED || (!run.had_controls && !IsAccountedFor(run));
  });
  SetApartOldFailures(seen, findings);
  // Where tests that passed are gone too, as when a file no longer loads, the patch broke these.
  const bool lost_tests = evidence.missing_size() > findings.missing_targets;
  for (const std::string& id : findings.new_failures) {
    lost_tests ? evidence.add_broken(id) : evidence.add_still_failing(id);
  }

  findings.start_up_error = SharedStartUpError(seen);

  const v1::Verdict verdict = VerdictOf(seen, findings);
  const bool made_progress = !evidence.fixed().empty() || (findings.crash_is_target && finished);
  const bool crash_is_undecided =
      findings.crash_is_target && std::ranges::all_of(seen.candidate, IsAccountedFor);
  Judgement judgement{
      .verdict = verdict,
      .message = Explain(verdict, findings, baseline.exit, candidate.exit),
      .evidence = evidence,
      .worth_confirming = made_progress && !findings.exit_is_unexplained,
      .needs_second_baseline = seen.baseline.size() == 1 && !evidence.missing().empty() &&
                               !findings.exit_is_unexplained &&
                               HasReplacedIds(baseline.report, candidate.report),
      .needs_more_rounds = verdict == v1::VERDICT_FLAKY && !findings.rerun_was_cut_short &&
                           (crash_is_undecided || !findings.undecided.empty()),
      .unknown_names = std::move(listed.unknown_names)};
  if (!crash_is_undecided) judgement.undecided = std::move(findings.undecided);
  for (const std::string& id : findings.failing_as_before) judgement.evidence.add_still_failing(id);
  for (const std::string& id : findings.failing_regardless)
    judgement.evidence.add_still_failing(id);
  return judgement;
}

}  // namespace

bool Succeeded(const v1::Exit& exit) {
  return exit.outcome() == v1::OUTCOME_EXITED && exit.code() == 0;
}

bool FoundNoTests(const TestRun& run) {
  if (!run.report.tests.empty() || run.exit.outcome() != v1::OUTCOME_EXITED) return false;
  if (!run.report.unmatched.empty() && Succeeded(run.exit)) return true;
  return run.says_no_tests || (run.report.expected && IsAccountedFor(run));
}

bool NeedsRepair(const TestRun& baseline, const std::vector<std::string>& targets) {
  if (FoundNoTests(baseline)) return true;
  if (targets.empty()) return !IsAccountedFor(baseline) || HasFailure(baseline.report);
  const Results results(baseline.report);
  return std::ranges::any_of(Resolve(targets, {&baseline.report}),
                             [&](const auto& id) { return results.Of(id) != kPassed; });
}

std::string DescribeUnknownTargets(const TestRun& baseline,
                                   const std::vector<std::string>& targets) {
  if (!IsAccountedFor(baseline) || !baseline.report.failed_groups.empty()) return "";
  const Results results(baseline.report);
  std::vector<std::string> unknown;
  for (const std::string& id : Resolve(targets, {&baseline.report})) {
    if (results.Of(id) == kAbsent) unknown.push_back(id);
  }
  if (unknown.empty()) return "";
  const auto failing = BaselineEvidence(baseline).still_failing();
  return absl::StrCat(
      "Without a patch no test has the id ", NameSome(unknown), ". A target is a test's whole id.",
      failing.empty()
          ? ""
          : absl::StrCat(" These fail: ", NameSome(std::vector(failing.begin(), failing.end())),
                         "."));
}

v1::Evidence BaselineEvidence(const TestRun& baseline) {
  v1::Evidence evidence;
  evidence.set_kind(baseline.report.tests.empty() && !FoundNoTests(baseline)
                        ? v1::Evidence::KIND_EXIT_CODE
                        : v1::Evidence::KIND_PER_TEST);
  for (const v1::TestResult& test : baseline.report.tests) {
    if (test.status() == kFailed) evidence.add_still_failing(test.id());
    if (test.status() == kPassed && test.retried()) evidence.add_flaky(test.id());
  }
  return evidence;
}

Judgement Judge(const Observations& observations) {
  const bool exit_code_only =
      observations.targets.empty() && observations.must_still_pass.empty() &&
      HasNoReport(observations.baseline.front()) && HasNoReport(observations.candidate.front());
  if (exit_code_only) return JudgeByExitCode(observations);
  const std::optional<Observations> steady = WithSteadyIds(observations);
  return JudgeByTests(steady ? *steady : observations);
}

}  // namespace fixrunner::orchestrator
