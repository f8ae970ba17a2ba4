#include <nlohmann/json.hpp>

#include "common/status.h"
#include "common/text.h"
#include "web-gateway/json_body.h"
#include "web-gateway/replies.h"
#include "web-gateway/routes/handlers.h"
#include "web-gateway/run_form.h"

namespace fixrunner::gateway::routes {
namespace {

Reply Accepted(const v1::StartRunResponse& started) {
  Reply reply = JsonReply(202, {{"runId", started.run_id()}});
  reply.headers.emplace_back("Location", "/api/runs/" + started.run_id());
  return reply;
}

absl::StatusOr<Reply> Start(const Gateway& gateway, const Request& request,
                            RunForm::SourceKey source_key) {
  const absl::StatusOr<nlohmann::json> body = ReadJsonBody(request, gateway.max_json_bytes);
  if (!body.ok()) return BadBodyReply(body.status());
  RunForm form = RunForm::Read(*body, source_key);
  if (!form.valid()) return form.ReplyTo(request);
  const std::string key = request.Header("Idempotency-Key");
  if (ToValidUtf8(key) != key) return Invalid("Idempotency-Key must be UTF-8");

  v1::StartRunRequest start;
  *start.mutable_run() = std::move(form.request);
  start.set_idempotency_key(key);
  start.set_record_missing_source(source_key == RunForm::SourceKey::kSource);
  ASSIGN_OR_RETURN(const v1::StartRunResponse started,
                   gateway.orchestrator.Call(rpc::kStartRun, start));
  return Accepted(started);
}

}  // namespace

absl::StatusOr<Reply> StartRun(const Gateway& gateway, const Request& request) {
  return Start(gateway, request, RunForm::SourceKey::kSource);
}

absl::StatusOr<Reply> StartRunFromUpload(const Gateway& gateway, const Request& request) {
  return Start(gateway, request, RunForm::SourceKey::kUploadId);
}

absl::StatusOr<Reply> RepeatRun(const Gateway& gateway, const Request& request) {
  ASSIGN_OR_RETURN(const v1::StartRunResponse started,
                   gateway.orchestrator.Call(rpc::kRepeatRun, request.id()));
  return Accepted(started);
}

absl::StatusOr<Reply> RecallRun(const Gateway& gateway, const Request& request) {
  return Answer(gateway.orchestrator.Call(rpc::kRecallRun, request.id()));
}

}  // namespace fixrunner::gateway::routes
