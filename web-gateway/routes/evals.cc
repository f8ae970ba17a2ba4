#include <nlohmann/json.hpp>

#include "api/client/queries.h"
#include "common/status.h"
#include "web-gateway/eval_form.h"
#include "web-gateway/json_body.h"
#include "web-gateway/replies.h"
#include "web-gateway/routes/handlers.h"

namespace fixrunner::gateway::routes {
namespace {

template <typename Number>
absl::StatusOr<std::optional<Number>> ReadCount(const Request& request, const std::string& name,
                                                Number least) {
  ASSIGN_OR_RETURN(const std::string text, request.Query(name));
  if (text.empty()) return std::nullopt;
  Number number = 0;
  if (absl::SimpleAtoi(text, &number) && number >= least) return number;
  return Invalid(name, " must be an integer of ", least, " or more");
}

}  // namespace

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
  auto wanted = rpc::RequestFor<v1::GetEvalRequest>(request.id());
  ASSIGN_OR_RETURN(const std::optional<bool> with_results, ReadSwitch(request, "results"));
  if (!with_results.value_or(true)) {
    wanted.set_detail(v1::GetEvalRequest::DETAIL_SUMMARY);
    return Answer(gateway.orchestrator.Call(rpc::kGetEval, wanted));
  }
  ASSIGN_OR_RETURN(const auto offset, ReadCount(request, "offset", 0));
  ASSIGN_OR_RETURN(const auto limit, ReadCount(request, "limit", 1));
  ASSIGN_OR_RETURN(const auto since, ReadCount(request, "since", int64_t{0}));
  wanted.set_offset(offset.value_or(0));
  wanted.set_limit(limit.value_or(0));
  if (since) wanted.set_since(*since);
  ASSIGN_OR_RETURN(const v1::Eval eval, gateway.orchestrator.Call(rpc::kGetEval, wanted));
  return JsonTextReply(200, PartToJson(eval));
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

absl::StatusOr<Reply> MayResumeEval(const Gateway& gateway, const Request& request) {
  auto question = rpc::RequestFor<v1::ResumeEvalRequest>(request.id());
  question.set_dry_run(true);
  const absl::Status allowed = gateway.orchestrator.Call(rpc::kResumeEval, question).status();
  if (allowed.ok()) return JsonReply(200, {{"allowed", true}, {"reason", nullptr}});
  if (!absl::IsPermissionDenied(allowed)) return allowed;
  return JsonReply(200, {{"allowed", false}, {"reason", std::string(allowed.message())}});
}

absl::StatusOr<Reply> ResumeEval(const Gateway& gateway, const Request& request) {
  return Answer(gateway.orchestrator.Call(rpc::kResumeEval, request.id()));
}

}  // namespace fixrunner::gateway::routes
