#include "cli/view/candidates.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "api/json/enum_names.h"
#include "common/status.h"
#include "common/text.h"

namespace fixrunner::cli {

absl::StatusOr<v1::Run> AsCandidate(v1::Run run, int number) {
  if (run.candidates().empty()) return Invalid("--candidate is for a run with several");
  if (number < 1 || number > run.candidates_size()) {
    return Invalid("--candidate must be from 1 to ", run.candidates_size(), " for this run");
  }
  const v1::CandidateResult own = run.candidates(number - 1);
  run.clear_candidates();
  auto& attempts = *run.mutable_attempts();
  const auto is_anothers = [&](const v1::Attempt& attempt) {
    return attempt.candidate() != 0 && attempt.candidate() != number;
  };
  attempts.erase(std::remove_if(attempts.begin(), attempts.end(), is_anothers), attempts.end());
  for (v1::Attempt& attempt : attempts) attempt.clear_candidate();
  if (own.has_usage()) *run.mutable_usage() = own.usage();
  if (own.chosen()) return run;

  run.clear_changed_files();
  run.clear_diff();
  run.clear_evidence();
  run.set_change_summary(own.change_summary());
  if (own.has_diff()) run.set_diff(own.diff());
  if (own.has_evidence()) *run.mutable_evidence() = own.evidence();
  if (own.verdict() == v1::VERDICT_UNSPECIFIED) return run;
  run.set_verdict(own.verdict());
  run.set_message(own.message());
  run.set_status(own.verdict() == v1::VERDICT_FIXED         ? v1::RUN_STATUS_PASSED
                 : own.verdict() == v1::VERDICT_INFRA_ERROR ? v1::RUN_STATUS_ERROR
                                                            : v1::RUN_STATUS_FAILED);
  return run;
}

bool IsOfChosen(const v1::Attempt& attempt, const v1::Run& run) {
  return attempt.candidate() == 0 ||
         std::ranges::any_of(run.candidates(), [&](const v1::CandidateResult& candidate) {
           return candidate.chosen() && candidate.number() == attempt.candidate();
         });
}

std::string OfCandidate(int number, absl::string_view lines) {
  if (number == 0 || lines.empty()) return std::string(lines);
  std::string text;
  for (const absl::string_view line : absl::StrSplit(absl::StripSuffix(lines, "\n"), '\n')) {
    absl::StrAppend(&text, "  [", number, "]", absl::StripPrefix(line, " "), "\n");
  }
  return text;
}

std::string CandidateFacts(const v1::CandidateResult& candidate) {
  if (candidate.verdict() == v1::VERDICT_UNSPECIFIED) return "did not finish";
  std::string facts = EnumName(candidate.verdict()) + (candidate.chosen() ? ", chosen" : "");
  if (candidate.changed_lines() > 0) {
    absl::StrAppend(&facts, "; ", Counted(candidate.changed_lines(), "line"));
  }
  if (candidate.other_tests() > 0) {
    absl::StrAppend(&facts, "; passes ", candidate.other_tests_passed(), " of ",
                    Counted(candidate.other_tests(), "test"), " of the others");
  }
  return facts;
}

}  // namespace fixrunner::cli
