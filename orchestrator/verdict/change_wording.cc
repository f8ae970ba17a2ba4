#include "orchestrator/verdict/change_wording.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "common/text.h"
#include "orchestrator/verdict/results.h"
#include "orchestrator/verdict/wording.h"

namespace fixrunner::orchestrator {
namespace {

constexpr absl::string_view kHowToAllow = "If that is meant, give --allow with the test's file.";

class Sentences {
 public:
  void Add(std::string sentence) { all_.push_back(std::move(sentence)); }
  // "1 test " and `one`, or "2 tests " and `several`, or nothing.
  void Count(int tests, absl::string_view one, absl::string_view several) {
    if (tests > 0) Add(absl::StrCat(Counted(tests, "test"), " ", tests == 1 ? one : several));
  }
  std::string Text() const { return absl::StrJoin(all_, " "); }

 private:
  std::vector<std::string> all_;
};

std::string HowItEnded(const TestRun& run) {
  if (Succeeded(run.exit)) return "exited with code 0 before its tests had ended";
  const bool has_error = run.exit.outcome() == v1::OUTCOME_EXITED && !run.error.empty();
  return DescribeExit(run.exit) + (has_error ? " (" + run.error + ")" : "");
}

void SayWhatBroke(const ChangeFindings& found, const TestRun& head, Sentences& out) {
  int groups = 0;
  for (const std::string& id : found.evidence.broken()) {
    groups += head.report.failed_groups.contains(id) ? 1 : 0;
  }
  out.Count(found.evidence.broken_size() - found.removed_and_failing - groups,
            "that passed before now fails.", "that passed before now fail.");
  if (found.newly_ends_badly || (found.unreached > 0 && !IsAccountedFor(head))) {
    out.Add(absl::StrCat("With the change the test command ", HowItEnded(head), "."));
  }
  out.Count(found.unreached, "that passed before no longer gets to run.",
            "that passed before no longer get to run.");
  out.Count(found.removed_and_failing, "was removed or skipped, and would fail on the new code.",
            "were removed or skipped, and would fail on the new code.");
  out.Count(found.silenced, "that passed before no longer runs, even in its old version.",
            "that passed before no longer run, even in their old version.");
  if (found.removed_and_failing + found.silenced > 0) out.Add(std::string(kHowToAllow));
}

void SayWhatFails(const ChangeFindings& found, const TestRun& head, Sentences& out) {
  if (FoundNoTests(head) && found.shows_nothing) return out.Add(DescribeBaseline(head));
  if (found.shows_nothing) {
    out.Add(IsAccountedFor(head)
                ? "No test passes, with the change or without it."
                : absl::StrCat("The test command ", HowItEnded(head),
                               ", and fails without the change too, so nothing is shown."));
  }
  if (found.hides_failures) out.Add("The change makes the test command exit 0 though tests fail.");
  out.Count(found.woken_failures, "that was skipped or expected to fail is now a failure.",
            "that were skipped or expected to fail are now failures.");
  out.Count(found.own_failures - found.woken_failures, "that the change adds or edits fails.",
            "that the change adds or edits fail.");
  out.Count(found.missed_targets, "that --target names does not pass.",
            "that --target names do not pass.");
  out.Count(found.failures_removed, "that failed was removed or skipped, not fixed.",
            "that failed were removed or skipped, not fixed.");
  out.Count(found.failures_silenced, "that failed before no longer runs, even in its old version.",
            "that failed before no longer run, even in their old version.");
  if (found.failures_removed + found.failures_silenced > 0) out.Add(std::string(kHowToAllow));
}

void SayWhatIsProven(const ChangeFindings& found, const ChangeObservations& seen, Sentences& out) {
  const int fixed = found.evidence.fixed_size();
  if (!seen.base_installs) {
    return out.Add("The base does not install. With the change it does, and the tests run.");
  }
  if (fixed == 0) {
    return out.Add(absl::StrCat("Without the change the test command ",
                                HowItEnded(seen.without.front()), ". With it, it passes."));
  }
  out.Count(fixed, "fails without the change and passes with it, and none broke.",
            "fail without the change and pass with it, and none broke.");
  if (found.only_by_loading == fixed) {
    out.Add(absl::StrCat("Without the change ", fixed == 1 ? "it does" : "they do",
                         " not even load, which proves less than a failed assertion."));
  }
}

void SayWhatToLookAt(const ChangeFindings& found, const ChangeObservations& seen, Sentences& out) {
  const v1::Evidence& evidence = found.evidence;
  out.Count(evidence.rewritten_size(), "was rewritten: its old version fails on the new code.",
            "were rewritten: their old versions fail on the new code.");
  const TestRun& head = seen.head.front();
  if (!IsAccountedFor(head)) {
    out.Add(absl::StrCat("As on the base, the test command fails: it ", HowItEnded(head),
                         ", which its test results do not explain."));
  }
  if (evidence.kind() != v1::Evidence::KIND_EXIT_CODE) return;
  if (std::ranges::none_of(seen.old.back(), IsAccountedFor)) {
    out.Add("The old tests fail on the new code.");
  }
  out.Add("The command gives no per-test results, and an exit code is weaker evidence.");
}

}  // namespace

std::string ExplainChange(v1::Verdict verdict, const ChangeFindings& found,
                          const ChangeObservations& seen) {
  Sentences out;
  if (verdict == v1::VERDICT_REGRESSED) {
    SayWhatBroke(found, seen.head.front(), out);
  } else if (verdict == v1::VERDICT_NOT_FIXED) {
    SayWhatFails(found, seen.head.front(), out);
  } else if (verdict == v1::VERDICT_FLAKY) {
    out.Add(found.unsteady_targets > 0
                ? "A test that --target names both passes and fails with the change."
                : "With the change the tests run to their end only some of the time.");
  } else {
    if (verdict == v1::VERDICT_FIXED) {
      SayWhatIsProven(found, seen, out);
    } else {
      out.Add(seen.edits_only_tests ? "Nothing broke. The change edits only tests."
                                    : "Nothing broke, and no test needs the change.");
    }
    SayWhatToLookAt(found, seen, out);
  }
  return out.Text();
}

}  // namespace fixrunner::orchestrator
