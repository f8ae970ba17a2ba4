#include "orchestrator/verdict/change_judge.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "orchestrator/verdict/change_wording.h"
#include "orchestrator/verdict/named_tests.h"
#include "orchestrator/verdict/results.h"

namespace fixrunner::orchestrator {
namespace {

// From best to worst.
enum class Fate { kPasses, kFails, kDoesNotLoad, kSkipped, kGone };

bool IsBad(Fate fate) { return fate == Fate::kFails || fate == Fate::kDoesNotLoad; }

bool FailsOnBothSides(const std::string& group, const ChangeObservations& seen) {
  return seen.base.front().report.failed_groups.contains(group) &&
         seen.head.front().report.failed_groups.contains(group);
}

// What became of any test in one run, which must outlive it.
class Fates {
 public:
  Fates(const TestRun& run, const ChangeObservations& seen)
      : results_(run.report),
        is_partial_(run.partial),
        crashed_(!IsAccountedFor(run) && !FoundNoTests(run) &&
                 (!run.report.complete || run.exit.outcome() != v1::OUTCOME_EXITED)) {
    for (const auto& [group, prefix] : run.report.failed_groups) {
      // One with no prefix may hold any test, but none that either side runs.
      if (!prefix.empty() || !FailsOnBothSides(group, seen)) prefixes_.push_back(prefix);
    }
  }

  bool is_partial() const { return is_partial_; }

  bool Has(absl::string_view id) const { return results_.Of(id) != kAbsent; }

  Fate Of(absl::string_view id) const {
    const TestStatus status = results_.Of(id);
    if (status == kPassed) return Fate::kPasses;
    if (status == kFailed) return Fate::kFails;
    // A framework may skip the tests of a suite whose hook throws.
    const auto holds = [&](absl::string_view prefix) {
      return absl::StartsWith(id, prefix) && (status == kAbsent || !prefix.empty());
    };
    if (std::ranges::any_of(prefixes_, holds)) return Fate::kDoesNotLoad;
    if (status != kAbsent) return Fate::kSkipped;
    return crashed_ ? Fate::kDoesNotLoad : Fate::kGone;
  }

 private:
  Results results_;
  bool is_partial_;
  bool crashed_;
  std::vector<absl::string_view> prefixes_;
};

std::vector<Fates> FatesOf(const std::vector<TestRun>& runs, const ChangeObservations& seen) {
  std::vector<Fates> fates;
  fates.reserve(runs.size());
  for (const TestRun& run : runs) fates.emplace_back(run, seen);
  return fates;
}

bool EverPasses(const std::vector<Fates>& runs, absl::string_view id) {
  return std::ranges::any_of(runs, [&](const Fates& run) { return run.Of(id) == Fate::kPasses; });
}

// Sorts the tests into the lists of the evidence.
class ChangeComparison {
 public:
  explicit ChangeComparison(const ChangeObservations& seen)
      : seen_(seen),
        base_(seen.base.front(), seen),
        heads_(FatesOf(seen.head, seen)),
        head_(heads_.front()),
        without_(FatesOf(seen.without, seen)) {
    for (const std::vector<TestRun>& runs : seen.old) old_.push_back(FatesOf(runs, seen));
    for (const auto& [before, after] : seen.lineage.renamed) former_.emplace(after, before);
    AddUnsteady(seen.head, unsteady_at_head_);
    AddPassesOnRetry(seen.head, unsteady_at_head_);
    flaky_ = unsteady_at_head_;
    AddUnsteady(seen.base, flaky_);
    AddComingAndGoing(seen.base, flaky_);
    may_have_bailed_ = std::ranges::any_of(seen.head.front().report.tests, [&](const auto& test) {
      return test.status() == kFailed && !IsBad(base_.Of(FormerIdOf(test.id())));
    });

    for (const v1::TestResult& test : seen.base.front().report.tests) {
      if (!seen.base.front().report.failed_groups.contains(test.id())) WeighOld(test);
    }
    for (const auto& [group, prefix] : seen.base.front().report.failed_groups) {
      WeighOldGroup(group, prefix);
    }
    for (const v1::TestResult& test : seen.head.front().report.tests) {
      if (test.status() == kFailed) WeighFailure(test.id());
      if (test.status() == kPassed) WeighPass(test.id());
    }
    for (const std::string& id :
         Resolve(seen.targets, {&seen.base.front().report, &seen.head.front().report})) {
      found_.unsteady_targets += unsteady_at_head_.contains(id) ? 1 : 0;
      found_.missed_targets += Passes(id) || unsteady_at_head_.contains(id) ? 0 : 1;
    }
  }

  ChangeFindings Take() {
    for (const absl::string_view id : flaky_) evidence().add_flaky(std::string(id));
    // Those that decide the verdict come first.
    for (const std::string& id : untouched_failures_) evidence().add_still_failing(id);
    return std::move(found_);
  }

 private:
  v1::Evidence& evidence() { return found_.evidence; }

  absl::string_view FormerIdOf(absl::string_view id) const {
    const auto found = former_.find(id);
    return found == former_.end() ? id : found->second;
  }

  bool Passes(const std::string& id) const {
    const auto& groups = seen_.base.front().report.failed_groups;
    const auto group = groups.find(id);
    if (group == groups.end() || head_.Has(id)) return head_.Of(id) == Fate::kPasses;
    return Results(seen_.head.front().report).AnyPassed(group->second);
  }

  struct OldFate {
    Fate fate = Fate::kGone;
    bool is_settled = false;
  };

  // The first way that gets to the test decides, since the later ones are further from the head.
  OldFate OldFateOf(absl::string_view id) const {
    OldFate old;
    for (const std::vector<Fates>& runs : old_) {
      Fate best = Fate::kGone;
      for (const Fates& run : runs) best = std::min(best, run.Of(id));
      if (best <= (runs.front().is_partial() ? Fate::kFails : Fate::kDoesNotLoad))
        return {best, true};
      old.fate = std::min(old.fate, best);
    }
    return old;
  }

  // For a test of the base: what the change did to it, unless it still runs under its own id.
  void WeighOld(const v1::TestResult& test) {
    const std::string& id = test.id();
    const Fate now = head_.Of(id);
    const bool passed = test.status() == kPassed;
    if ((!passed && test.status() != kFailed) || now == Fate::kPasses || now == Fate::kFails ||
        flaky_.contains(id)) {
      return;
    }
    if (EverPasses(heads_, id)) return;
    if (now == Fate::kDoesNotLoad || (now == Fate::kGone && may_have_bailed_ &&
                                      seen_.lineage.lost_from_same_file.contains(id))) {
      if (passed) evidence().add_missing(id);
      found_.unreached += passed ? 1 : 0;
      return;
    }
    const auto successor = seen_.lineage.renamed.find(id);
    if (successor != seen_.lineage.renamed.end() && !heads_.back().Has(successor->second)) {
      return;  // Its id differs on every run.
    }
    evidence().add_removed(id);
    if (successor != seen_.lineage.renamed.end()) {
      v1::Evidence::Renaming& renaming = *evidence().add_renamed();
      renaming.set_before(id);
      renaming.set_after(successor->second);
    } else if (!seen_.lineage.may_go.contains(id)) {
      WeighRemoval(id, passed);
    }
  }

  // A group that did not load is mended only if it now has tests.
  void WeighOldGroup(const std::string& group, const std::string& prefix) {
    const auto has_tests = [&](const TestRun& run) {
      return std::ranges::any_of(run.report.tests, [&](const v1::TestResult& test) {
        return test.id() != group && absl::StartsWith(test.id(), prefix);
      });
    };
    if (head_.Of(group) != Fate::kGone || has_tests(seen_.head.front()) || flaky_.contains(group)) {
      return;
    }
    evidence().add_removed(group);
    if (!seen_.lineage.may_go.contains(group) && !has_tests(seen_.old.back().front())) {
      WeighRemoval(group, /*passed=*/false);
    }
  }

  void WeighRemoval(const std::string& id, bool passed) {
    const auto [old, is_settled] = OldFateOf(id);
    if (old == Fate::kPasses) return;
    if (!is_settled) found_.untried.push_back(id);
    if (passed && IsBad(old)) {
      evidence().add_broken(id);
      ++found_.removed_and_failing;
    } else if (passed) {
      evidence().add_missing(id);
      ++found_.silenced;
    } else if (IsBad(old)) {
      evidence().add_still_failing(id);
      ++found_.failures_removed;
    } else {
      evidence().add_missing(id);
      ++found_.failures_silenced;
    }
  }

  void WeighFailure(const std::string& id) {
    const absl::string_view former = FormerIdOf(id);
    if (flaky_.contains(id) || flaky_.contains(former)) return;
    const auto& groups = seen_.head.front().report.failed_groups;
    const auto group = groups.find(id);
    const Fate before = base_.Of(former);
    if (group == groups.end() ? before == Fate::kPasses
                              : !FailsOnBothSides(id, seen_) && HadPassingTests(group->second)) {
      return evidence().add_broken(id);
    }
    if (IsBad(before) && !seen_.lineage.surely_edited.contains(id)) {
      return untouched_failures_.push_back(id);
    }
    evidence().add_still_failing(id);
    ++found_.own_failures;
    found_.woken_failures += before == Fate::kSkipped && !seen_.lineage.edited.contains(id) ? 1 : 0;
  }

  // Whether the group holds tests that passed on the base, and no longer get to run.
  bool HadPassingTests(absl::string_view prefix) {
    return std::ranges::any_of(evidence().missing(),
                               [&](const auto& id) { return absl::StartsWith(id, prefix); });
  }

  void WeighPass(const std::string& id) {
    if (unsteady_at_head_.contains(id)) return;
    const absl::string_view former = FormerIdOf(id);
    const Fate before = base_.Of(former);
    const bool edited = seen_.lineage.edited.contains(id);
    if (seen_.lineage.redefined.contains(id)) {
      if (before == Fate::kFails) evidence().add_rewritten(id);
      return;
    }
    found_.has_untouched_passes |= !edited;
    const Fate old = OldFateOf(former).fate;
    if (base_.Has(former) && !flaky_.contains(former) &&
        (old == Fate::kFails || (old == Fate::kDoesNotLoad && edited))) {
      evidence().add_rewritten(id);
    }

    // Where the base stands in for this tree, it knows the test by its former id.
    const Fates& first = without_.front();
    const absl::string_view name = first.Has(id) || !first.Has(former) ? id : former;
    const Fate without = first.Of(name);
    if (without == Fate::kPasses && before == Fate::kGone) evidence().add_vacuous(id);
    if (seen_.edits_only_tests) return;
    if (without == Fate::kFails) return WeighProof(id, name);
    const bool is_missing_its_code =
        without == Fate::kDoesNotLoad ||
        (without == Fate::kGone && seen_.lineage.in_new_source.contains(id));
    if (EverPasses(without_, name) && seen_.base_installs) return;
    // That a new test needs a new script or library shows nothing of the code.
    if (!seen_.base_installs ||
        (is_missing_its_code && (edited ? seen_.edits_source : IsBad(before)))) {
      evidence().add_fixed(id);
      found_.only_by_loading += IsBad(before) ? 0 : 1;
    }
  }

  void WeighProof(const std::string& id, absl::string_view name) {
    if (!EverPasses(without_, name) && !flaky_.contains(id)) return evidence().add_fixed(id);
    const auto fails = [&](const Fates& run) { return run.Of(name) == Fate::kFails; };
    if (std::ranges::count_if(without_, fails) < kFailuresThatDecide) {
      flaky_.insert(id);
      return found_.undecided.push_back(id);
    }
    flaky_.erase(id);
    evidence().add_fixed(id);
    evidence().add_unsteady_before(id);
  }

  const ChangeObservations& seen_;
  const Fates base_;
  const std::vector<Fates> heads_;
  const Fates& head_;
  const std::vector<Fates> without_;
  std::vector<std::vector<Fates>> old_;
  std::map<absl::string_view, absl::string_view> former_;
  // A new failure may have kept later tests from running.
  bool may_have_bailed_ = false;
  Ids unsteady_at_head_;
  Ids flaky_;
  std::vector<std::string> untouched_failures_;
  ChangeFindings found_;
};

bool NeverEndsWell(const std::vector<TestRun>& runs) {
  return std::ranges::none_of(runs, IsAccountedFor);
}

v1::Verdict VerdictOfChange(const ChangeObservations& seen, ChangeFindings& found) {
  const v1::Evidence& evidence = found.evidence;
  const TestRun& head = seen.head.front();
  const bool ends_badly = !IsAccountedFor(head);
  // A failing test of the base's may have hidden that a linter or a coverage limit failed there
  // too.
  const bool may_be_old = head.report.complete && head.exit.outcome() == v1::OUTCOME_EXITED &&
                          !Succeeded(seen.base.front().exit);
  found.newly_ends_badly =
      ends_badly && !may_be_old && std::ranges::all_of(seen.base, IsAccountedFor);
  // Tests behind a failure of the change's own are only its effect.
  if (!evidence.broken().empty() || found.silenced > 0 ||
      (found.unreached > 0 && found.own_failures == 0) ||
      (found.newly_ends_badly && NeverEndsWell(seen.head))) {
    return v1::VERDICT_REGRESSED;
  }
  if (found.newly_ends_badly) return v1::VERDICT_FLAKY;

  const bool by_tests = evidence.kind() == v1::Evidence::KIND_PER_TEST;
  const bool base_passed = Results(seen.base.front().report).AnyPassed("");
  const bool head_passes = Results(head.report).AnyPassed("");
  found.shows_nothing = ends_badly ? !head.report.complete || !head_passes
                                   : by_tests && !base_passed && !head_passes &&
                                         (head.report.tests.empty() || HasFailure(head.report));
  found.hides_failures = Succeeded(head.exit) && HasFailure(head.report) &&
                         HasFailure(seen.base.front().report) && !Succeeded(seen.base.front().exit);
  if (found.shows_nothing || found.hides_failures || found.own_failures > 0 ||
      found.missed_targets > 0 || found.failures_removed + found.failures_silenced > 0) {
    return v1::VERDICT_NOT_FIXED;
  }
  const auto is_cut_short = [&](const TestRun& run) {
    return !ends_badly && !run.had_controls && !IsAccountedFor(run);
  };
  if (found.unsteady_targets > 0 || std::ranges::any_of(seen.head, is_cut_short)) {
    return v1::VERDICT_FLAKY;
  }
  // Settings alone can make any command exit 0.
  found.mends_the_command =
      !seen.edits_only_tests && !ends_badly && NeverEndsWell(seen.without) &&
      (by_tests ? (seen.edits_source ? head_passes : found.has_untouched_passes) &&
                      NeverEndsWell(seen.base)
                : (seen.edits_source || IsAccountedFor(seen.old.back().back())) &&
                      (!seen.adds_source_but_no_test || NeverEndsWell(seen.base)));
  return !evidence.fixed().empty() || found.mends_the_command ? v1::VERDICT_FIXED
                                                              : v1::VERDICT_UNPROVEN;
}

}  // namespace

ChangeJudgement JudgeChange(const ChangeObservations& seen) {
  ChangeFindings found = ChangeComparison(seen).Take();
  const bool by_exit_code = HasNoReport(seen.base.front()) && HasNoReport(seen.head.front());
  found.evidence.set_kind(by_exit_code ? v1::Evidence::KIND_EXIT_CODE
                                       : v1::Evidence::KIND_PER_TEST);
  const v1::Verdict verdict = VerdictOfChange(seen, found);
  ChangeJudgement judgement{
      .verdict = verdict,
      .message = ExplainChange(verdict, found, seen),
      .evidence = found.evidence,
      .untried = std::move(found.untried),
      .hangs_on_base = verdict == v1::VERDICT_REGRESSED || found.failures_silenced > 0,
      .hangs_on_without = !found.evidence.fixed().empty() || found.mends_the_command,
      .hangs_on_old = found.removed_and_failing + found.failures_removed > 0 ||
                      !found.evidence.rewritten().empty()};
  if (verdict == v1::VERDICT_UNPROVEN) judgement.undecided = std::move(found.undecided);
  return judgement;
}

}  // namespace fixrunner::orchestrator
