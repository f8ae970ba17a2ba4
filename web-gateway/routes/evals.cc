#include <nlohmann/json.hpp>

#include "api/client/queries.h"
#include "api/json/eval_json.h"
#include "common/status.h"
#include "web-gateway/eval_form.h"
#include "web-gateway/json_body.h"
#include "web-gateway/replies.h"
#include "web-gateway/routes/handlers.h"
#include "web-gateway/routes/paging.h"

namespace fixrunner::gateway::routes {
namespace {

template <typename Message>
absl::StatusOr<Reply> Answer(const absl::StatusOr<Message>& message, int status = 200) {
  RETURN_IF_ERROR(message.status());
  return JsonTextReply(status, ToJson(*message));
}

}  // namespace

absl::StatusOr<Reply> StartEval(const Gateway& gateway, const Request& request,
                                const PathParameters&) {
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

absl::StatusOr<Reply> ListEvals(const Gateway& gateway, const Request& request,
                                const PathParameters&) {
  ASSIGN_OR_RETURN(const auto list, ReadPaging<v1::ListEvalsRequest>(request));
  return Answer(gateway.orchestrator.Call(rpc::kListEvals, list));
}

absl::StatusOr<Reply> GetEval(const Gateway& gateway, const Request&, const PathParameters& path) {
  return Answer(gateway.orchestrator.Call(rpc::kGetEval, path.at("id")));
}

absl::StatusOr<Reply> CompareEvals(const Gateway& gateway, const Request&,
                                   const PathParameters& path) {
  const auto comparison = ReadComparison(gateway.orchestrator, path.at("id"), path.at("other"));
  if (absl::IsFailedPrecondition(comparison.status())) {
    return ErrorReply(409, comparison.status().message());
  }
  return Answer(comparison);
}

absl::StatusOr<Reply> CancelEval(const Gateway& gateway, const Request&,
                                 const PathParameters& path) {
  return Answer(gateway.orchestrator.Call(rpc::kCancelEval, path.at("id")));
}

absl::StatusOr<Reply> ResumeEval(const Gateway& gateway, const Request&,
                                 const PathParameters& path) {
  return Answer(gateway.orchestrator.Call(rpc::kResumeEval, path.at("id")));
}

}  // namespace fixrunner::gateway::routes
