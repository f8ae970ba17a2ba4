#include "orchestrator/runs/repair_loop.h"

#include <algorithm>
#include <atomic>

#include "absl/strings/str_cat.h"
#include "orchestrator/runs/engine_view.h"
#include "orchestrator/runs/issue/candidates.h"

namespace fixrunner::orchestrator {

absl::StatusOr<Standing> RepairLoop(
    LoopStart start, Engine& engine,
    const std::function<absl::StatusOr<Standing>(const Offer&)>& verify, Steps& steps,
    Journal& journal) {
  Standing standing = std::move(start.standing);
  const std::optional<Offer>& recovered = start.recovered;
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
      conclusion.message = start.keeps_message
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
    ASSIGN_OR_RETURN(const KeyLocks::Hold turn, steps.TakeTurn());
    ASSIGN_OR_RETURN(standing, verify(offer));
    const v1::Verdict verdict = standing.conclusion.verdict;
    if (verdict == v1::VERDICT_FIXED || verdict == v1::VERDICT_NOT_REPRODUCED) return standing;
  }
  if (kind != v1::ENGINE_PATCH && kind != v1::ENGINE_REFERENCE) {
    absl::StrAppend(&standing.conclusion.message, " No test run is left: maxAttempts is ",
                    max_attempts, ".");
  }
  return standing;
}

absl::Status BudgetLostError() {
  return absl::AbortedError(
      "The model's budget ran out, and some of it had gone on work that was lost when the run had "
      "to begin again.");
}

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

  const Spending spending(spent);
  const bool keeps_message = request.engine() == v1::ENGINE_NONE || FoundNoTests(first);
  std::atomic<bool> ran_out = false;
  const auto work = [&](Journal& own) -> absl::StatusOr<Conclusion> {
    ASSIGN_OR_RETURN(std::optional<Offer> recovered, own.RecoverOffer());
    EngineContext context = ContextForEngine(baseline, steps, own);
    context.spent = spending;
    if (recovered) context.earlier = recovered->proposal.change;
    const std::unique_ptr<Engine> engine = make_engine(std::move(context));
    const auto verify = [&](const Offer& offer) { return Verify(baseline, offer, steps, own); };
    ASSIGN_OR_RETURN(Standing last, RepairLoop({unchanged, keeps_message, std::move(recovered)},
                                               *engine, verify, steps, own));
    if (engine->RanOutOfBudget()) ran_out = true;
    return EndAt(std::move(last), steps, own);
  };
  ASSIGN_OR_RETURN(Conclusion conclusion, BestOfCandidates(baseline, steps, journal, work));
  if (conclusion.verdict != v1::VERDICT_FIXED && ran_out && journal.HasLostSomeOf(spent)) {
    return BudgetLostError();
  }
  return conclusion;
}

}  // namespace fixrunner::orchestrator
