#include "absl/strings/str_join.h"
#include "api/client/queries.h"
#include "api/json/enum_names.h"
#include "api/json/trajectory.h"
#include "common/status.h"
#include "web-gateway/replies.h"
#include "web-gateway/routes/handlers.h"

namespace fixrunner::gateway::routes {
namespace {

absl::StatusOr<v1::ListRunsRequest> ReadListQuery(const Request& request) {
  ASSIGN_OR_RETURN(auto list, ReadPaging<v1::ListRunsRequest>(request));
  ASSIGN_OR_RETURN(const std::string status, request.Query("status"));
  if (!status.empty()) {
    const std::optional<v1::RunStatus> wanted = ParseEnum<v1::RunStatus>(status);
    if (!wanted) {
      return Invalid("status must be one of " + absl::StrJoin(EnumNames<v1::RunStatus>(), ", "));
    }
    list.set_status(*wanted);
  }
  ASSIGN_OR_RETURN(const std::optional<bool> cancelled, ReadSwitch(request, "cancelled"));
  if (cancelled) list.set_cancelled(*cancelled);
  ASSIGN_OR_RETURN(const std::optional<bool> fold, ReadSwitch(request, "foldEvals"));
  list.set_fold_evals(fold.value_or(false));
  ASSIGN_OR_RETURN(const std::string eval_id, request.Query("evalId"));
  list.set_eval_id(ToValidUtf8(eval_id));
  return list;
}

// For calls where FAILED_PRECONDITION is about the run's state, not about the request.
Reply Conflict(const absl::Status& status) { return ErrorReply(409, status.message()); }

}  // namespace

absl::StatusOr<Reply> ListRuns(const Gateway& gateway, const Request& request) {
  ASSIGN_OR_RETURN(const v1::ListRunsRequest list, ReadListQuery(request));
  return Answer(gateway.orchestrator.Call(rpc::kListRuns, list));
}

absl::StatusOr<Reply> GetRun(const Gateway& gateway, const Request& request) {
  return Answer(ReadRun(gateway.orchestrator, request.id(), /*brief=*/false));
}

absl::StatusOr<Reply> GetDiff(const Gateway& gateway, const Request& request) {
  auto change = ReadChange(gateway.orchestrator, request.id(), /*with_files=*/false);
  if (absl::IsFailedPrecondition(change.status())) return Conflict(change.status());
  RETURN_IF_ERROR(change.status());
  return Reply{200, "text/x-diff", std::move(*change->mutable_diff())};
}

absl::StatusOr<Reply> GetTrajectory(const Gateway& gateway, const Request& request) {
  ASSIGN_OR_RETURN(const v1::Run run, ReadRun(gateway.orchestrator, request.id(), /*brief=*/true));
  ASSIGN_OR_RETURN(const auto transcript, ReadTranscript(gateway.orchestrator, run.id()));
  absl::StatusOr<std::string> trajectory = ToTrajectory(run, transcript);
  return trajectory.ok() ? JsonTextReply(200, *std::move(trajectory))
                         : Conflict(trajectory.status());
}

absl::StatusOr<Reply> ListTests(const Gateway& gateway, const Request& request) {
  ASSIGN_OR_RETURN(const v1::Run run, ReadRun(gateway.orchestrator, request.id(), /*brief=*/true));
  for (const v1::Attempt& attempt : run.attempts()) {
    if (std::to_string(attempt.number()) != request.parameters.at("number")) continue;
    return Answer(ReadTests(gateway.orchestrator, run.id(), attempt.number()));
  }
  return absl::NotFoundError("no such attempt");
}

absl::StatusOr<Reply> CancelRun(const Gateway& gateway, const Request& request) {
  return Answer(gateway.orchestrator.Call(rpc::kCancelRun, request.id()));
}

absl::StatusOr<Reply> DeleteRun(const Gateway& gateway, const Request& request) {
  const absl::Status status = gateway.orchestrator.Call(rpc::kDeleteRun, request.id()).status();
  if (absl::IsFailedPrecondition(status)) return Conflict(status);
  RETURN_IF_ERROR(status);
  return Reply{204};
}

}  // namespace fixrunner::gateway::routes
