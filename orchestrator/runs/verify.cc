#include "orchestrator/runs/verify.h"

#include "absl/strings/str_cat.h"
#include "common/text.h"
#include "orchestrator/ecosystems/glob.h"
#include "orchestrator/runs/checks/checks.h"
#include "orchestrator/runs/engine_view.h"
#include "orchestrator/verdict/wording.h"

namespace fixrunner::orchestrator {
namespace {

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

}  // namespace

absl::StatusOr<Standing> VerifyUnchanged(const Baseline& baseline, Steps& steps, Journal& journal) {
  const TestOutcome& tests = baseline.tests;
  const v1::Evidence evidence = BaselineEvidence(tests.run);
  if (NeedsRepair(tests.run, baseline.targets)) {
    const Conclusion failing{v1::VERDICT_NOT_FIXED, "The tests fail without a patch.", evidence};
    return Standing{failing, FeedbackOf(baseline, failing, baseline.attempt_number,
                                        tests.run.report, tests.command)};
  }
  const Offer none;
  Verification state{baseline, none, steps, journal};
  state.conclusion = {v1::VERDICT_ALREADY_PASSING,
                      absl::StrCat(baseline.targets.empty() ? "The tests" : "The targets",
                                   " pass as they are, so no patch was tried."),
                      evidence};
  state.prepared = baseline.prepared;
  RETURN_IF_ERROR(Build(state));
  return Standing{state.conclusion};
}

absl::StatusOr<Standing> Verify(const Baseline& baseline, const Offer& offer, Steps& steps,
                                Journal& journal) {
  Verification state{baseline, offer, steps, journal};
  Conclusion& conclusion = state.conclusion;
  conclusion.evidence = BaselineEvidence(baseline.tests.run);
  state.command = baseline.tests.command;
  for (Check* check : kChecks) {
    RETURN_IF_ERROR(check(state));
    if (conclusion.verdict != v1::VERDICT_UNSPECIFIED && conclusion.verdict != v1::VERDICT_FIXED)
      break;
  }
  if (state.attempt.status() == v1::RUN_STATUS_RUNNING) {
    RETURN_IF_ERROR(journal.End(state.attempt, conclusion.verdict == v1::VERDICT_FIXED));
  }

  Feedback feedback =
      FeedbackOf(baseline, conclusion, std::max(offer.prompted_by, state.attempt.number()),
                 (state.tests ? *state.tests : baseline.tests).run.report, state.command);
  feedback.set_aside = std::move(state.openly_set_aside);
  NoteSetAside(state.set_aside, conclusion);
  conclusion.candidate = offer.number;
  RETURN_IF_ERROR(journal.Conclude(std::move(state.candidate), conclusion));
  return Standing{std::move(conclusion), std::move(feedback)};
}

}  // namespace fixrunner::orchestrator
