#include <nlohmann/json.hpp>

#include "api/client/queries.h"
#include "common/status.h"
#include "web-gateway/eval_form.h"
#include "web-gateway/json_body.h"
#include "web-gateway/replies.h"
#include "web-gateway/routes/handlers.h"

namespace fixrunner::gateway::routes {

absl::StatusOr<Reply> StartEval(const Gateway& gateway, const Request& request) {
  const absl::StatusOr<nlohmann::json> body = ReadJsonBody(request, gateway.max_json_bytes);
  if (!body.ok()) return BadBodyReply(body.status());
  const EvalForm form = EvalForm::Read(*body);
  if (!form.valid()) return form.ReplyTo(request);
  const absl::StatusOr<v1::Eval> eval =
      gateway.orchestrator.Send(rpc::kStartEval, [&](const auto& write) {
        write(form.request);
        return absl::OkStatus();
      });
  ASSIGN_OR_RETURN(Reply reply, Answer(eval, 202));
  reply.headers.emplace_back("Location", "/api/evals/" + eval->id());
  return reply;
}

absl::StatusOr<Reply> ListEvals(const Gateway& gateway, const Request& request) {
  ASSIGN_OR_RETURN(const auto list, ReadPaging<v1::ListEvalsRequest>(request));
  return Answer(gateway.orchestrator.Call(rpc::kListEvals, list));
}

absl::StatusOr<Reply> GetEval(const Gateway& gateway, const Request& request) {
  return Answer(gateway.orchestrator.Call(rpc::kGetEval, request.id()));
}

absl::StatusOr<Reply> CompareEvals(const Gateway& gateway, const Request& request) {
  const auto comparison =
      ReadComparison(gateway.orchestrator, request.id(), request.parameters.at("other"));
  if (absl::IsFailedPrecondition(comparison.status())) {
    return ErrorReply(409, comparison.status().message());
  }
  return Answer(comparison);
}

absl::StatusOr<Reply> CancelEval(const Gateway& gateway, const Request& request) {
  return Answer(gateway.orchestrator.Call(rpc::kCancelEval, request.id()));
}

absl::StatusOr<Reply> ResumeEval(const Gateway& gateway, const Request& request) {
  return Answer(gateway.orchestrator.Call(rpc::kResumeEval, request.id()));
}

}  // namespace fixrunner::gateway::routes
