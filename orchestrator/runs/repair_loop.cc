#include "orchestrator/runs/repair_loop.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "orchestrator/runs/engine_view.h"
#include "orchestrator/runs/verify.h"

namespace fixrunner::orchestrator {
namespace {

// `recovered` is the candidate that a restart cut short. It is verified before the engine is asked.
absl::StatusOr<Standing> RepairLoop(const Baseline& baseline, Standing standing, Engine& engine,
                                    std::optional<Offer> recovered, Steps& steps,
                                    Journal& journal) {
  const int max_attempts = steps.task().request().max_attempts();
  const v1::Engine kind = steps.task().request().engine();
  std::vector<Change> judged;
  for (int number = recovered ? recovered->number : 1; number < max_attempts; ++number) {
    const bool is_recovered = recovered && number == recovered->number;
    ASSIGN_OR_RETURN(const Proposal proposal,
                     is_recovered ? recovered->proposal : engine.Propose(standing.feedback));
    for (const std::string& warning : proposal.warnings) RETURN_IF_ERROR(journal.Warn(warning));
    if (proposal.change.empty() && judged.empty()) {
      Conclusion& conclusion = standing.conclusion;
      conclusion.verdict = proposal.rejected ? v1::VERDICT_PATCH_REJECTED : v1::VERDICT_NO_PATCH;
      conclusion.message = kind == v1::ENGINE_NONE || FoundNoTests(baseline.tests.run)
                               ? absl::StrCat(conclusion.message, " ", proposal.summary)
                               : proposal.summary;
      if (proposal.rejected) standing.network_error.clear();
      return standing;
    }
    if (proposal.rejected) RETURN_IF_ERROR(journal.Warn(proposal.summary));
    if (proposal.change.empty() || std::ranges::count(judged, proposal.change) > 0) {
      return standing;
    }

    judged.push_back(proposal.change);
    const Offer offer{proposal, number, standing.feedback.attempt_number};
    ASSIGN_OR_RETURN(standing, Verify(baseline, offer, steps, journal));
    if (standing.conclusion.verdict == v1::VERDICT_FIXED) return standing;
  }
  if (kind != v1::ENGINE_PATCH && kind != v1::ENGINE_REFERENCE) {
    absl::StrAppend(&standing.conclusion.message, " No test run is left: maxAttempts is ",
                    max_attempts, ".");
  }
  return standing;
}

}  // namespace

absl::StatusOr<Conclusion> Repair(const Baseline& baseline, const EngineFactory& make_engine,
                                  const v1::Usage& spent, Steps& steps, Journal& journal) {
  ASSIGN_OR_RETURN(Standing unchanged, VerifyUnchanged(baseline, steps, journal));
  const v1::RunRequest& request = steps.task().request();
  const TestRun& first = baseline.tests.run;
  // Where the command is content with no tests, a patch could prove itself only by its own.
  const bool has_nothing_to_prove =
      FoundNoTests(first) && (Succeeded(first.exit) || !first.report.unmatched.empty());
  if (unchanged.conclusion.verdict != v1::VERDICT_NOT_FIXED || has_nothing_to_prove) {
    return EndAt(std::move(unchanged), steps, journal);
  }
  if (request.max_attempts() == 1) {
    if (request.engine() != v1::ENGINE_NONE) {
      unchanged.conclusion.message +=
          " No patch was tried: maxAttempts (--max-attempts) is 1, and counts this run of the "
          "tests.";
    }
    return EndAt(std::move(unchanged), steps, journal);
  }

  ASSIGN_OR_RETURN(std::optional<Offer> recovered, journal.RecoverOffer());
  const bool lost_work = spent.input_tokens() > journal.UsefulUsage().input_tokens();
  EngineContext context = ContextForEngine(baseline, steps, journal);
  context.spent = spent;
  if (recovered) context.earlier = recovered->proposal.change;
  const std::unique_ptr<Engine> engine = make_engine(std::move(context));
  ASSIGN_OR_RETURN(Standing last, RepairLoop(baseline, std::move(unchanged), *engine,
                                             std::move(recovered), steps, journal));
  if (last.conclusion.verdict == v1::VERDICT_FIXED || !lost_work || !engine->RanOutOfBudget()) {
    return EndAt(std::move(last), steps, journal);
  }
  return absl::AbortedError(
      "The model's budget ran out, and some of it had gone on work that was lost when the run had "
      "to begin again.");
}

}  // namespace fixrunner::orchestrator
