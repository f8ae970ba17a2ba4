#include "orchestrator/verdict/wording.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "common/text.h"
#include "orchestrator/verdict/causes.h"
#include "orchestrator/verdict/judge.h"

namespace fixrunner::orchestrator {
namespace {

constexpr size_t kNamesShown = 3;
constexpr size_t kFlagsShown = 50;
constexpr absl::string_view kEnvironmentAtFault = "The environment is at fault";
constexpr absl::string_view kNoTestRan = "No test ran, with the patch or without it.";
constexpr absl::string_view kNoTests = "No tests were found";

using IdList = google::protobuf::RepeatedPtrField<std::string>;

std::vector<std::string> ToVector(const IdList& ids) { return {ids.begin(), ids.end()}; }

std::string InBrackets(absl::string_view error) {
  return error.empty() ? "" : absl::StrCat(" (", error, ")");
}

// "2 tests still fail: "a", "b"."
std::string Sentence(const IdList& ids, absl::string_view one_does, absl::string_view several_do) {
  return absl::StrCat(Counted(ids.size(), "test"), " ", ids.size() == 1 ? one_does : several_do,
                      ": ", NameSome(ToVector(ids)), ".");
}

std::string WhatFailsAsBefore(const Findings& findings) {
  const std::vector<std::string>& ids = findings.failing_as_before;
  return Sentence({ids.begin(), ids.end()}, "still fails as it did before",
                  "still fail as they did before");
}

std::string WhatWasFixed(const Findings& findings, const v1::Exit& baseline) {
  const int fixed = findings.evidence.fixed_size();
  if (fixed > 0) {
    return absl::StrCat(Counted(fixed, "failing test"), fixed == 1 ? " now passes" : " now pass",
                        ", and none broke.");
  }
  return absl::StrCat("The test command ", DescribeExit(baseline),
                      " with no failing test to show for it. With the patch it runs to the end and "
                      "its tests pass.");
}

std::string WhatIsUnproven(const Findings& findings) {
  std::string text = findings.failing_as_before.empty() ? "" : " " + WhatFailsAsBefore(findings);
  if (!findings.evidence.flaky().empty()) {
    text += " " + Sentence(findings.evidence.flaky(), "is flaky, and was left out",
                           "are flaky, and were left out");
  }
  if (!findings.evidence.unsteady_before().empty()) {
    text += " " + Sentence(findings.evidence.unsteady_before(),
                           "was unsteady without the patch, and passed every time with it",
                           "were unsteady without the patch, and passed every time with it");
  }
  if (!findings.new_skips.empty()) {
    absl::StrAppend(&text,
                    " Skipped, and never reached without the patch: ", NameSome(findings.new_skips),
                    ".");
  }
  return text;
}

std::string WhatIsUnsteady(const Findings& findings) {
  if (findings.rerun_was_cut_short) {
    return "The patched tests passed once, but did not finish when they were run again.";
  }
  if (findings.evidence.flaky().empty()) {
    return "The test command both crashes and finishes on the same code.";
  }
  return "Only unsteady tests changed. " + Sentence(findings.evidence.flaky(),
                                                    "both passes and fails on the same code",
                                                    "both pass and fail on the same code");
}

std::string WhatIsWrong(const Findings& findings, const v1::Exit& candidate) {
  const v1::Evidence& evidence = findings.evidence;
  if (!findings.start_up_error.empty()) {
    return absl::StrCat(kNoTestRan, " Unless its error is the bug, the environment is at fault",
                        InBrackets(findings.start_up_error), ".");
  }
  std::vector<std::string> sentences;
  if (const auto& ids = findings.failing_regardless; !ids.empty()) {
    sentences.push_back(absl::StrCat(
        kEnvironmentAtFault, InBrackets(findings.their_error), ". ",
        Counted(std::ssize(ids), "test"), " that should pass with or without the patch ",
        ids.size() == 1 ? "does" : "do", " so in neither case: ", NameSome(ids), "."));
  }
  // Tests that such a run did not get to are only its effect.
  const bool was_stopped = candidate.outcome() != v1::OUTCOME_EXITED;
  if (was_stopped) {
    sentences.push_back(
        absl::StrCat("With the patch the test command ", DescribeExit(candidate), "."));
  }
  if (!findings.failing_as_before.empty()) {
    const int fixed = evidence.fixed_size();
    sentences.push_back(
        absl::StrCat(fixed > 0 ? "The patch fixes " + Counted(fixed, "test") + ", but " : "",
                     WhatFailsAsBefore(findings)));
  }
  if (!evidence.still_failing().empty()) {
    sentences.push_back(Sentence(evidence.still_failing(), "still fails", "still fail"));
  }
  if (!evidence.broken().empty())
    sentences.push_back(Sentence(evidence.broken(), "broke", "broke"));
  if (was_stopped) return absl::StrJoin(sentences, " ");
  if (!evidence.missing().empty()) {
    sentences.push_back(
        Sentence(evidence.missing(), "was skipped or did not run", "were skipped or did not run"));
  }
  if (findings.exit_is_unexplained && candidate.has_code() && candidate.code() == 0) {
    sentences.push_back(
        "With the patch the test command exits with code 0 before its tests have ended.");
  } else if (findings.exit_is_unexplained) {
    sentences.push_back(absl::StrCat("With the patch the test command ", DescribeExit(candidate),
                                     ", which its test results do not explain."));
  } else if (findings.crash_remains) {
    sentences.push_back("With the patch the tests do not run to their end.");
  }
  return absl::StrJoin(sentences, " ");
}

// Empty unless naming the fixed tests as the targets would give `fixed`.
std::string HowToAcceptPart(const Findings& findings) {
  const v1::Evidence& evidence = findings.evidence;
  const bool would_pass = !evidence.fixed().empty() && evidence.broken().empty() &&
                          evidence.missing_size() == findings.missing_targets &&
                          findings.new_failures.empty() && !findings.exit_is_unexplained &&
                          !findings.crash_remains && findings.failing_regardless.empty();
  if (!would_pass) return "";
  const std::vector<std::string> fixed = ToVector(evidence.fixed());
  const std::string targets = AsFlags("--target", absl::MakeSpan(fixed).subspan(0, kFlagsShown));
  if (findings.may_tolerate && evidence.missing().empty()) {
    return " To accept that, add --tolerate-failing, or: " + targets;
  }
  return absl::StrCat(" The patch does fix ", Counted(evidence.fixed_size(), "test"),
                      "; to accept that, add: ", targets);
}

}  // namespace

std::string Explain(v1::Verdict verdict, const Findings& findings, const v1::Exit& baseline,
                    const v1::Exit& candidate) {
  if (verdict == v1::VERDICT_FIXED)
    return WhatWasFixed(findings, baseline) + WhatIsUnproven(findings);
  if (verdict == v1::VERDICT_FLAKY) return WhatIsUnsteady(findings);
  return WhatIsWrong(findings, candidate) + HowToAcceptPart(findings);
}

std::string DescribeBaseline(const TestRun& baseline) {
  const TestReport& report = baseline.report;
  if (FoundNoTests(baseline)) {
    if (report.unmatched.empty()) return absl::StrCat(kNoTests, InBrackets(baseline.error), ".");
    return absl::StrCat(kNoTests, " for ", NameSome(report.unmatched),
                        report.complete || baseline.says_no_tests
                            ? ". --only takes files, folders and ids."
                            : ": the test command gives no per-test results to choose from.");
  }
  const IdList failing = BaselineEvidence(baseline).still_failing();
  if (failing.empty() && Succeeded(baseline.exit)) {
    return report.complete ? "Without a patch not every target runs and passes."
                           : "Without a patch the test command exits before its tests have ended.";
  }
  if (failing.empty() || baseline.exit.outcome() != v1::OUTCOME_EXITED) {
    const bool has_exited = baseline.exit.outcome() == v1::OUTCOME_EXITED;
    return absl::StrCat("Without a patch the test command ", DescribeExit(baseline.exit),
                        InBrackets(has_exited ? baseline.error : ""), ".");
  }
  const auto passed =
      std::ranges::count(report.tests, v1::TestResult::STATUS_PASSED, &v1::TestResult::status);
  const std::string error = report.failed_groups.size() == report.tests.size()
                                ? ErrorIn(report.tests.front().message())
                                : "";
  return absl::StrCat("Without a patch ", Counted(passed, "test"),
                      passed == 1 ? " passes" : " pass", " and ", failing.size(),
                      failing.size() == 1 ? " fails: " : " fail: ", NameSome(ToVector(failing)),
                      InBrackets(error), ".");
}

bool BlamesEnvironment(absl::string_view message) {
  return absl::StartsWith(message, kEnvironmentAtFault) || absl::StartsWith(message, kNoTests);
}

bool SaysNoTestRan(absl::string_view message) { return absl::StartsWith(message, kNoTestRan); }

std::string TimeoutAdvice(absl::string_view step, const v1::Exit& exit) {
  if (exit.outcome() != v1::OUTCOME_TIMED_OUT) return "";
  return absl::StrCat(
      " If it needs longer, give --timeout SECONDS or set `timeout` in fixrunner.toml; for a "
      "server's clients, ",
      absl::AsciiStrToUpper(step), "_TIMEOUT_SECONDS is the limit.");
}

std::string DescribeExit(const v1::Exit& exit) {
  switch (exit.outcome()) {
    case v1::OUTCOME_EXITED:
      return absl::StrCat("exited with code ", exit.code());
    case v1::OUTCOME_SIGNALLED:
      return "was ended by " + exit.signal();
    case v1::OUTCOME_TIMED_OUT:
      return "timed out " + exit.detail();
    case v1::OUTCOME_NOT_STARTED:
      return "could not start: " + exit.detail();
    default:
      return "was stopped: " + exit.detail();
  }
}

std::string NameSome(absl::Span<const std::string> names) {
  std::string text =
      absl::StrJoin(names.subspan(0, kNamesShown), ", ",
                    [](std::string* out, const std::string& name) { *out += Quoted(name); });
  if (names.size() > kNamesShown)
    absl::StrAppend(&text, " and ", names.size() - kNamesShown, " more");
  return text;
}

std::string AsFlags(absl::string_view flag, absl::Span<const std::string> values) {
  return absl::StrJoin(values, " ", [&](std::string* out, const std::string& value) {
    absl::StrAppend(out, flag, " '", absl::StrReplaceAll(value, {{"'", "'\\''"}}), "'");
  });
}

}  // namespace fixrunner::orchestrator
