// `runs`, `evals`, `show`, `compare` and `cancel`.

#include <unistd.h>

#include "absl/strings/str_cat.h"
#include "api/client/queries.h"
#include "api/json/eval_json.h"
#include "api/json/trajectory.h"
#include "cli/commands/commands.h"
#include "cli/commands/last.h"
#include "cli/commands/session.h"
#include "cli/commands/values.h"
#include "cli/view/candidates.h"
#include "cli/view/evaluation.h"
#include "cli/view/listings.h"
#include "cli/view/phrases.h"
#include "cli/view/printable.h"
#include "cli/view/result.h"
#include "cli/view/transcript.h"
#include "common/status.h"

namespace fixrunner::cli {
namespace {

template <typename Message>
std::string JsonText(const Message& message) {
  return PrintableJson(ToJson(message, JsonLayout::kIndented)) + "\n";
}

}  // namespace

absl::StatusOr<ExitCode> Execute(const RunsOptions& options, const GlobalOptions& global) {
  if (options.limit < 1) return Invalid("--limit must be at least 1");
  v1::ListRunsRequest request;
  request.set_limit(options.limit);
  if (options.status) {
    ASSIGN_OR_RETURN(const auto status, ParseChoice<v1::RunStatus>("--status", *options.status));
    request.set_status(status);
  }
  ASSIGN_OR_RETURN(const std::unique_ptr<Session> session, Session::Open(global));
  ASSIGN_OR_RETURN(Client* const client, session->Connect(Session::Match::kStorage));
  ASSIGN_OR_RETURN(const v1::ListRunsResponse page, client->Call(rpc::kListRuns, request));
  if (options.json) return Print(JsonText(page));
  if (page.runs().empty()) {
    PrintToStderr(options.status ? "No run has that status.\n" : "No runs yet.\n");
    return ExitCode::kSuccess;
  }
  RETURN_IF_ERROR(Print(RunsTable(page, Style::Of(STDOUT_FILENO))).status());
  if (!page.next_cursor().empty()) PrintToStderr("There are older runs; --limit shows more.\n");
  return ExitCode::kSuccess;
}

absl::StatusOr<ExitCode> Execute(const EvalsOptions& options, const GlobalOptions& global) {
  if (options.limit < 1) return Invalid("--limit must be at least 1");
  v1::ListEvalsRequest request;
  request.set_limit(options.limit);
  ASSIGN_OR_RETURN(const std::unique_ptr<Session> session, Session::Open(global));
  ASSIGN_OR_RETURN(Client* const client, session->Connect(Session::Match::kStorage));
  ASSIGN_OR_RETURN(const v1::ListEvalsResponse page, client->Call(rpc::kListEvals, request));
  if (options.json) return Print(JsonText(page));
  if (page.evals().empty()) {
    PrintToStderr("No evaluations yet.\n");
    return ExitCode::kSuccess;
  }
  RETURN_IF_ERROR(Print(EvalsTable(page, Style::Of(STDOUT_FILENO))).status());
  if (!page.next_cursor().empty())
    PrintToStderr("There are older evaluations; --limit shows more.\n");
  return ExitCode::kSuccess;
}

absl::StatusOr<ExitCode> Execute(const CompareOptions& options, const GlobalOptions& global) {
  ASSIGN_OR_RETURN(const std::unique_ptr<Session> session, Session::Open(global));
  ASSIGN_OR_RETURN(Client* const client, session->Connect(Session::Match::kStorage));
  ASSIGN_OR_RETURN(const std::string a, ResolveId(*client, options.a, IdOf::kEvaluation));
  ASSIGN_OR_RETURN(const std::string b, ResolveId(*client, options.b, IdOf::kEvaluation));
  ASSIGN_OR_RETURN(const auto comparison, ReadComparison(*client, a, b));
  return Print(options.json ? JsonText(comparison)
                            : ComparisonText(comparison, Style::Of(STDOUT_FILENO)));
}

namespace {

// A run's events, or an evaluation's summary each time that a sample has ended or it has stopped.
absl::StatusOr<ExitCode> PrintEvents(Client& client, const std::string& id) {
  absl::Status printed;
  const auto print = [&](const auto& message) {
    printed.Update(Print(PrintableJson(ToJson(message)) + "\n").status());
  };
  absl::Status followed = FollowRun(client, id, print, /*owns=*/false);
  if (absl::IsNotFound(followed)) {
    int ended = -1;
    const absl::Status as_eval = FollowEval(client, id, [&](const v1::Eval& eval) {
      const int now = eval.statistics().ended_samples();
      if (std::exchange(ended, now) != now || eval.state() != v1::Eval::STATE_RUNNING) print(eval);
    });
    if (!absl::IsNotFound(as_eval)) followed = as_eval;
  }
  RETURN_IF_ERROR(followed);
  RETURN_IF_ERROR(printed);
  return ExitCode::kSuccess;
}

absl::StatusOr<ExitCode> ShowRun(Client& client, const v1::Run& run, const ShowOptions& options,
                                 Style style) {
  if (options.diff) {
    v1::ReadChangeResponse change;
    change.set_diff(run.diff());
    if (!options.candidate) {
      ASSIGN_OR_RETURN(change, ReadChange(client, run.id(), /*with_files=*/false));
    }
    if (change.diff().empty()) return FailedPrecondition("the candidate offered no change");
    // A file or a pipe gets the exact bytes, which `git apply` needs.
    return PrintExactly(isatty(STDOUT_FILENO) == 1 ? DiffText(change.diff(), style)
                                                   : change.diff());
  }
  if (options.json) return Print(JsonText(run));
  if (options.transcript || options.trajectory) {
    ASSIGN_OR_RETURN(auto transcript, ReadTranscript(client, run.id()));
    if (options.candidate) {
      std::erase_if(transcript,
                    [&](const auto& one) { return one.candidate() != options.candidate; });
      for (v1::TranscriptEntry& entry : transcript) entry.clear_candidate();
    }
    ASSIGN_OR_RETURN(const std::string trajectory, ToTrajectory(run, transcript));
    return Print(options.trajectory ? PrintableJson(trajectory) + "\n"
                                    : TranscriptText(transcript, style));
  }
  return Print(options.logs ? LogsText(run, style) : RunText(run, style, options.verbose));
}

}  // namespace

absl::StatusOr<ExitCode> Execute(const ShowOptions& options, const GlobalOptions& global) {
  ASSIGN_OR_RETURN(const std::unique_ptr<Session> session, Session::Open(global));
  ASSIGN_OR_RETURN(Client* const client, session->Connect(Session::Match::kStorage));
  const Style style = Style::Of(STDOUT_FILENO);
  ASSIGN_OR_RETURN(const std::string id, ResolveId(*client, options.run_id, IdOf::kEither));
  if (options.events) return PrintEvents(*client, id);
  absl::StatusOr<v1::Run> found =
      ReadRun(*client, id, /*brief=*/options.diff && !options.candidate);
  if (absl::IsNotFound(found.status())) {
    const auto eval = ReadEval(*client, id, v1::GetEvalRequest::DETAIL_RESULTS);
    if (eval.ok() && (options.diff || options.logs || options.transcript || options.trajectory)) {
      return Invalid(
          ShortId(eval->id()),
          " is an evaluation, and that flag needs the id of one of its runs; --json lists them");
    }
    if (eval.ok()) return Print(options.json ? JsonText(*eval) : EvalText(*eval, style));
    if (!absl::IsNotFound(eval.status())) return eval.status();
  }
  ASSIGN_OR_RETURN(v1::Run run, std::move(found));
  if (options.candidate) {
    ASSIGN_OR_RETURN(run, AsCandidate(std::move(run), *options.candidate));
  }
  return ShowRun(*client, run, options, style);
}

absl::StatusOr<ExitCode> Execute(const CancelOptions& options, const GlobalOptions& global) {
  ASSIGN_OR_RETURN(const std::unique_ptr<Session> session, Session::Open(global));
  ASSIGN_OR_RETURN(Client* const client, session->Connect(Session::Match::kStorage));
  ASSIGN_OR_RETURN(const std::string id, ResolveId(*client, options.run_id, IdOf::kEither));
  absl::StatusOr<v1::RunSummary> cancelled = client->Call(rpc::kCancelRun, id);
  if (absl::IsNotFound(cancelled.status())) {
    const absl::StatusOr<v1::Eval> eval = client->Call(rpc::kCancelEval, id);
    if (eval.ok()) {
      return Print(
          absl::StrCat("Evaluation ", ShortId(eval->id()), " is ", EnumName(eval->state()), ".\n"));
    }
    if (!absl::IsNotFound(eval.status())) return eval.status();
  }
  ASSIGN_OR_RETURN(const v1::RunSummary run, std::move(cancelled));
  const std::string name = "Run " + ShortId(run.id());
  if (run.verdict() == v1::VERDICT_CANCELLED) return Print(name + " is cancelled.\n");
  return Print(
      absl::StrCat(name, " had already ended: ", StateName(run.status(), run.verdict()), ".\n"));
}

}  // namespace fixrunner::cli
