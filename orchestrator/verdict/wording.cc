#include "orchestrator/verdict/wording.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "common/text.h"

namespace fixrunner::orchestrator {
namespace {

constexpr size_t kNamesShown = 3;
constexpr size_t kFlagsShown = 50;

using IdList = google::protobuf::RepeatedPtrField<std::string>;

std::vector<std::string> ToVector(const IdList& ids) { return {ids.begin(), ids.end()}; }

// "2 tests still fail: "a", "b"."
std::string Sentence(const IdList& ids, absl::string_view one_does, absl::string_view several_do) {
  return absl::StrCat(Counted(ids.size(), "test"), " ", ids.size() == 1 ? one_does : several_do,
                      ": ", NameSome(ToVector(ids)), ".");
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
  std::string text;
  if (!findings.evidence.flaky().empty()) {
    text = " " + Sentence(findings.evidence.flaky(), "is flaky, and was left out",
                          "are flaky, and were left out");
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
                                                    "differs between runs of the same code",
                                                    "differ between runs of the same code");
}

std::string WhatIsWrong(const Findings& findings, const v1::Exit& candidate) {
  const v1::Evidence& evidence = findings.evidence;
  std::vector<std::string> sentences;
  if (!evidence.still_failing().empty()) {
    sentences.push_back(Sentence(evidence.still_failing(), "still fails", "still fail"));
  }
  if (!evidence.broken().empty())
    sentences.push_back(Sentence(evidence.broken(), "broke", "broke"));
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
                          !findings.crash_remains;
  if (!would_pass) return "";
  const std::vector<std::string> fixed = ToVector(evidence.fixed());
  return absl::StrCat(" The patch does fix ", Counted(evidence.fixed_size(), "test"),
                      "; to accept that, add: ",
                      AsFlags("--target", absl::MakeSpan(fixed).subspan(0, kFlagsShown)));
}

}  // namespace

std::string Explain(v1::Verdict verdict, const Findings& findings, const v1::Exit& baseline,
                    const v1::Exit& candidate) {
  if (verdict == v1::VERDICT_FIXED)
    return WhatWasFixed(findings, baseline) + WhatIsUnproven(findings);
  if (verdict == v1::VERDICT_FLAKY) return WhatIsUnsteady(findings);
  return WhatIsWrong(findings, candidate) + HowToAcceptPart(findings);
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
