#include "orchestrator/runs/repair_loop.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "orchestrator/runs/engine_view.h"
#include "orchestrator/runs/verify.h"

namespace fixrunner::orchestrator {
namespace {

// `recovered` is the candidate that a restart cut short. It is verified before the engine is asked.
absl::StatusOr<Conclusion> RepairLoop(const Baseline& baseline, Standing standing, Engine& engine,
                                      std::optional<Offer> recovered, Steps& steps,
                                      Journal& journal) {
  const int max_attempts = steps.task().request().max_attempts();
  std::vector<Change> judged;
  for (int number = recovered ? recovered->number : 1; number < max_attempts; ++number) {
    const bool is_recovered = recovered && number == recovered->number;
    ASSIGN_OR_RETURN(const Proposal proposal,
                     is_recovered ? recovered->proposal : engine.Propose(standing.feedback));
    for (const std::string& warning : proposal.warnings) RETURN_IF_ERROR(journal.Warn(warning));
    if (proposal.change.empty() && judged.empty()) {
      return Conclusion{proposal.rejected ? v1::VERDICT_PATCH_REJECTED : v1::VERDICT_NO_PATCH,
                        proposal.summary, standing.conclusion.evidence};
    }
    if (proposal.rejected) RETURN_IF_ERROR(journal.Warn(proposal.summary));
    if (proposal.change.empty() || std::ranges::count(judged, proposal.change) > 0) {
      return standing.conclusion;
    }

    judged.push_back(proposal.change);
    const Offer offer{proposal, number, standing.feedback.attempt_number};
    ASSIGN_OR_RETURN(standing, Verify(baseline, offer, steps, journal));
    if (standing.conclusion.verdict == v1::VERDICT_FIXED) return standing.conclusion;
  }
  standing.conclusion.message.insert(
      0, absl::StrCat("No test run is left: maxAttempts is ", max_attempts, ". "));
  return standing.conclusion;
}

}  // namespace

absl::StatusOr<Conclusion> Repair(const Baseline& baseline, const EngineFactory& make_engine,
                                  const v1::Usage& spent, Steps& steps, Journal& journal) {
  ASSIGN_OR_RETURN(Standing unchanged, VerifyUnchanged(baseline, steps, journal));
  if (unchanged.conclusion.verdict != v1::VERDICT_NOT_FIXED) return unchanged.conclusion;
  if (steps.task().request().max_attempts() == 1) {
    unchanged.conclusion.message +=
        " No patch was tried: maxAttempts (--max-attempts) is 1, and counts this run of the tests.";
    return unchanged.conclusion;
  }

  ASSIGN_OR_RETURN(std::optional<Offer> recovered, journal.RecoverOffer());
  const bool lost_work = spent.input_tokens() > journal.UsefulUsage().input_tokens();
  EngineContext context = ContextForEngine(baseline, steps, journal);
  context.spent = spent;
  if (recovered) context.earlier = recovered->proposal.change;
  const std::unique_ptr<Engine> engine = make_engine(std::move(context));
  ASSIGN_OR_RETURN(Conclusion conclusion, RepairLoop(baseline, std::move(unchanged), *engine,
                                                     std::move(recovered), steps, journal));
  if (conclusion.verdict == v1::VERDICT_FIXED || !lost_work || !engine->RanOutOfBudget()) {
    return conclusion;
  }
  return absl::AbortedError(
      "The model's budget ran out, and some of it had gone on work that was lost when the run had "
      "to begin again.");
}

}  // namespace fixrunner::orchestrator
