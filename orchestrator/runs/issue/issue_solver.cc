#include "orchestrator/runs/issue/issue_solver.h"

#include <algorithm>
#include <map>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "common/text.h"
#include "orchestrator/ecosystems/source_text.h"
#include "orchestrator/engines/prompt_text.h"
#include "orchestrator/runs/engine_view.h"
#include "orchestrator/runs/hunks/source_hunks.h"
#include "orchestrator/runs/scratch_files.h"
#include "orchestrator/verdict/wording.h"

namespace fixrunner::orchestrator {
namespace {

// The offers of fixes are numbered after any of tests.
constexpr int kFirstFix = kOffersPerCandidate / 2;

// The tree, with the lines in which `other` differs from it as comments at their files' ends.
Tree WithQuotesOf(const Tree& other, const Tree& tree) {
  std::map<std::string, std::string> comments;
  for (const SourceHunk& hunk : HunksBetween(tree, other)) {
    const EditedFile& file = *hunk.file;
    if (file.old_file == nullptr || file.after.lines() < hunk.lines.new_end) continue;
    const char* mark = HasMatch(file.path, R"(\.(pyi?|sh|bash|rb|pl)$)") ? "\n# " : "\n// ";
    for (const absl::string_view line : absl::StrSplit(
             file.after.Text(hunk.lines.new_begin, hunk.lines.new_end), '\n', absl::SkipEmpty())) {
      absl::StrAppend(&comments[file.path], mark, line);
    }
  }
  Change quoted;
  for (const auto& [path, text] : comments) {
    const File& file = tree.at(path);
    if (!HasMatch(path, R"(\.(pyi?|sh|bash|rb|pl|[cm]?[jt]sx?|go|rs|java|kt|[ch](pp|c|xx)?)$)"))
      continue;
    quoted.emplace(path, File(absl::StrCat(file.content(), text, "\n"), file.kind()));
  }
  return WithChange(tree, quoted);
}

}  // namespace

IssueSolver::IssueSolver(const Baseline& baseline, Steps& steps, const EngineFactory& make_engine,
                         const Spending& spent)
    : baseline_(baseline),
      steps_(steps),
      make_engine_(make_engine),
      spent_(spent),
      base_(steps, steps.workspaces(), steps.project().commands, steps.project().tree) {
  base_.Adopt(baseline.prepared.installation);
}

EngineContext IssueSolver::ContextFor(EnginePhase phase, Journal& journal) {
  const bool repairs = phase == EnginePhase::kRepair;
  EngineContext context = repairs ? ContextForEngine(baseline_, reproduction_->side(),
                                                     reproduction_->protection(), journal)
                                  : ContextForEngine(baseline_, steps_, journal);
  const std::string& more = context.request.instruction();
  context.request.set_instruction(
      absl::StrReplaceAll(PromptText(repairs ? "issue_repair.md" : "issue_reproduce.md"),
                          {{"{issue}", steps_.task().request().issue()},
                           {"{instruction}", more.empty() ? "" : "\n" + more + "\n"}}));
  context.phase = phase;
  context.spent = spent_;
  return context;
}

absl::StatusOr<std::string> IssueSolver::Reproduce(Journal& journal) {
  ASSIGN_OR_RETURN(const std::optional<Offer> recovered, journal.RecoverOffer(/*reproduces=*/true));
  EngineContext context = ContextFor(EnginePhase::kReproduce, journal);
  if (recovered) context.earlier = recovered->proposal.change;
  const std::unique_ptr<Engine> engine = make_engine_(std::move(context));
  Feedback feedback{.attempt_number = baseline_.attempt_number};
  std::vector<Change> judged;
  std::string last_words;
  for (int number = recovered ? recovered->number : 1;
       number < steps_.task().request().max_attempts() && !shows_bug_; ++number) {
    const bool is_recovered = recovered && number == recovered->number;
    ASSIGN_OR_RETURN(const Proposal proposal,
                     is_recovered ? recovered->proposal : engine->Propose(feedback));
    ran_out_ = engine->RanOutOfBudget();
    for (const std::string& warning : proposal.warnings) RETURN_IF_ERROR(journal.Warn(warning));
    last_words = proposal.change.empty() ? " " + proposal.summary : "";
    if (std::ranges::count(judged, proposal.change) > 0) break;
    judged.push_back(proposal.change);

    ASSIGN_OR_RETURN(const KeyLocks::Hold turn, steps_.TakeTurn());
    reproduction_ = std::make_unique<Reproduction>(baseline_, base_);
    RETURN_IF_ERROR(reproduction_->Try(
        {proposal, number, feedback.attempt_number, /*reproduces=*/true}, journal));
    feedback = reproduction_->feedback();
    shows_bug_ = reproduction_->problem().empty();
  }
  return last_words;
}

absl::StatusOr<Conclusion> IssueSolver::Solve(Journal& journal) {
  ASSIGN_OR_RETURN(const std::string last_words, Reproduce(journal));
  Conclusion unrepaired = reproduction_->conclusion();
  if (!shows_bug_) {
    unrepaired.message =
        absl::StrCat("The bug was not reproduced. ", unrepaired.message, last_words);
    return unrepaired;
  }

  ASSIGN_OR_RETURN(std::optional<Offer> recovered, journal.RecoverOffer());
  EngineContext context = ContextFor(EnginePhase::kRepair, journal);
  if (recovered) {
    // What is stored has the tests in it.
    Change& change = recovered->proposal.change;
    change = ChangeBetween(context.source, WithChange(base_.tree(), change));
    context.earlier = change;
    recovered->number -= kFirstFix;
  }
  const std::unique_ptr<Engine> engine = make_engine_(std::move(context));
  unrepaired.message = "The bug is reproduced, but there is no fix.";
  const auto verify = [&](Offer offer) {
    offer.number += kFirstFix;
    return VerifyFix(offer, journal);
  };
  ASSIGN_OR_RETURN(Standing last, RepairLoop({{std::move(unrepaired), reproduction_->feedback()},
                                              /*keeps_message=*/true,
                                              std::move(recovered)},
                                             *engine, verify, steps_, journal));
  ran_out_ = engine->RanOutOfBudget();
  return EndAt(std::move(last), steps_, journal);
}

absl::StatusOr<Standing> IssueSolver::VerifyFix(const Offer& offer, Journal& journal) {
  Side& tested = reproduction_->side();
  const Tree& frozen = tested.tree();
  SiftedChange sifted = reproduction_->Sift(offer.proposal.change);
  ASSIGN_OR_RETURN(const std::vector<std::string> scratch,
                   FindScratch({frozen, tested.prepared(), tested.steps()}, tested.outcome()->run,
                               reproduction_->protection(), sifted.kept, journal));
  for (const std::string& path : scratch) sifted.kept.erase(path);
  Side head(base_, WithChange(frozen, sifted.kept));
  Offer whole = offer;
  whole.proposal.change = ChangeBetween(base_.tree(), head.tree());
  fix_ = baseline_.protection.Sift(whole.proposal.change).kept;

  CheckedOffer checked{reproduction_->conclusion()};
  Conclusion& conclusion = checked.conclusion;
  if (sifted.kept.empty()) {
    conclusion.verdict = v1::VERDICT_TAMPERED;
    conclusion.message = "Every edit of the fix was to a protected path.";
    conclusion.candidate = offer.number;
    RETURN_IF_ERROR(journal.AddCandidate(whole, base_.tree(), whole.proposal.change).status());
    checked.command = reproduction_->side().outcome()->command;
  } else {
    const auto review = [&](v1::Attempt& attempt, Conclusion& judged) {
      return Review(head, head.outcome()->run, attempt, judged, journal);
    };
    ASSIGN_OR_RETURN(checked, CheckOffer(baseline_, base_, head, whole, review, journal));
    attempt_ = checked.attempt;
    if (head.steps().kept()) kept_.emplace(*std::move(head.steps().kept()));
  }
  if (!conclusion.evidence) conclusion.evidence.emplace();
  auto& tests = *conclusion.evidence->mutable_reproduction();
  tests = reproduction_->conclusion().evidence->reproduction();
  for (v1::Evidence::ReproducingTest& test : tests) {
    if (head.outcome()) test.set_after(reproduction_->StatusOf(test.id(), head.outcome()->run));
  }

  Feedback feedback =
      FeedbackOf(baseline_, conclusion, std::max(offer.prompted_by, checked.attempt.number()),
                 (head.outcome() ? head : reproduction_->side()).report(), checked.command);
  reproduction_->LeaveOutOldFailures(feedback);
  feedback.set_aside = sifted.set_aside;
  NoteSetAside(sifted.set_aside, conclusion);
  return Standing{std::move(conclusion), std::move(feedback)};
}

// A check accepts any test as proof, whereas here it must be the frozen ones, and all of them.
absl::Status IssueSolver::Review(const Side& head, const TestRun& run, v1::Attempt& attempt,
                                 Conclusion& conclusion, Journal& journal) {
  v1::Evidence& evidence = *conclusion.evidence;
  const std::vector<v1::TestResult>& tests = reproduction_->failures();
  const auto is_frozen = [&](const std::string& id) {
    return std::ranges::count(tests, id, &v1::TestResult::id) > 0;
  };
  const auto reject = [&](v1::Verdict verdict, std::string message) {
    conclusion.verdict = verdict;
    conclusion.message = std::move(message);
    return absl::OkStatus();
  };
  // What the tests did to the base's results, as by a crash, is no regression of the fix's.
  const Results unfixed(reproduction_->side().report());
  const auto passed_unfixed = [&](const std::string& id) { return unfixed.Of(id) == kPassed; };
  const bool breaks_more = std::ranges::any_of(evidence.broken(), passed_unfixed) ||
                           std::ranges::any_of(evidence.missing(), passed_unfixed);
  const auto left = std::ssize(tests) - reproduction_->CountWith(kPassed, run);
  if (left > 0 && !(breaks_more && conclusion.verdict == v1::VERDICT_REGRESSED)) {
    evidence.mutable_still_failing()->MergeFrom(evidence.broken());
    evidence.clear_broken();
    evidence.clear_missing();
    return reject(v1::VERDICT_NOT_FIXED,
                  absl::StrCat("With the fix, ", Counted(left, "reproducing test"),
                               left == 1 ? " does" : " do", " not pass."));
  }
  if (conclusion.verdict != v1::VERDICT_FIXED && conclusion.verdict != v1::VERDICT_UNPROVEN) {
    return absl::OkStatus();
  }
  if (std::ranges::any_of(evidence.flaky(), is_frozen) ||
      std::ranges::any_of(evidence.unsteady_before(), is_frozen)) {
    return reject(v1::VERDICT_FLAKY, "A reproducing test both passes and fails on the same code.");
  }
  if (conclusion.verdict == v1::VERDICT_UNPROVEN) {
    return reject(v1::VERDICT_NOT_FIXED,
                  "The tests pass, but not because of a change to the code.");
  }
  std::string sign = reproduction_->written().SignInFix(head.tree());
  if (sign.empty()) {
    ASSIGN_OR_RETURN(sign, ProbeForReading(head.tree(), attempt, journal));
  }
  if (sign.empty()) return absl::OkStatus();
  shows_bug_ = false;
  evidence.clear_fixed();
  return reject(v1::VERDICT_NOT_REPRODUCED, "The bug was not reproduced after all. " + sign);
}

// Comments change no behaviour, so a test whose result they change goes by the text.
absl::StatusOr<std::string> IssueSolver::ProbeForReading(const Tree& fixed, v1::Attempt& attempt,
                                                         Journal& journal) const {
  if (!reproduction_->written().MayReadFiles()) return "";
  const Tree& broken = reproduction_->side().tree();
  for (const bool has_fix : {false, true}) {
    ASSIGN_OR_RETURN(
        const TestOutcome outcome,
        reproduction_->RunOn(has_fix ? WithQuotesOf(broken, fixed) : WithQuotesOf(fixed, broken)));
    RETURN_IF_ERROR(journal.AddCheck(
        attempt, v1::Check::KIND_CONFIRM_REPRODUCTION, outcome,
        /*round=*/0,
        has_fix ? "the fix, and the old lines as comments" : "the fix's lines as comments only"));
    // One test that goes by behaviour is proof enough.
    if (IsAccountedFor(outcome.run) &&
        reproduction_->CountWith(has_fix ? kFailed : kPassed, outcome.run) ==
            std::ssize(reproduction_->failures())) {
      return "The tests read the source's text: a comment changes their result.";
    }
  }
  return "";
}

absl::StatusOr<int> IssueSolver::TryOn(const IssueSolver& other, int other_number,
                                       Journal& journal) {
  const Reproduction& theirs = *other.reproduction_;
  const Tree& tree = theirs.side().tree();
  if (tree == reproduction_->side().tree()) return static_cast<int>(theirs.failures().size());
  ASSIGN_OR_RETURN(const TestOutcome outcome,
                   theirs.RunOn(WithChange(tree, theirs.Sift(fix_).kept)));
  RETURN_IF_ERROR(journal.AddCheck(attempt_, v1::Check::KIND_OTHER_CANDIDATE, outcome, /*round=*/0,
                                   absl::StrCat("candidate ", other_number)));
  return theirs.CountWith(kPassed, outcome.run);
}

}  // namespace fixrunner::orchestrator
