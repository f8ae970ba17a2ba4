#include "cli/client/eval_client.h"

#include <thread>

#include "api/rules/about.h"
#include "cli/client/connection.h"
#include "fixrunner/v1/evaluation.grpc.pb.h"

namespace fixrunner::cli {
namespace {

using EvalStub = v1::Evaluations::Stub;

constexpr std::chrono::milliseconds kPollTime(300);
constexpr int kMaxFailedPolls = 10;

}  // namespace

absl::StatusOr<v1::Eval> EvalClient::Start(const v1::EvalPlan& plan,
                                           std::vector<v1::EvalTask> tasks) {
  grpc::ClientContext context;
  connection_.Prepare(context);
  v1::Eval eval;
  const auto stream = EvalStub(connection_.channel()).StartEval(&context, &eval);
  v1::StartEvalRequest message;
  *message.mutable_plan() = plan;
  message.set_single_use_uploads(true);
  for (v1::EvalTask& task : tasks) {
    *message.add_tasks() = std::move(task);
    if (!stream->Write(std::exchange(message, {}))) break;
  }
  stream->WritesDone();
  RETURN_IF_ERROR(connection_.Translate(stream->Finish()));
  return eval;
}

absl::Status EvalClient::Follow(const std::string& id,
                                const std::function<void(const v1::Eval&)>& show) {
  auto request = AboutEval<v1::GetEvalRequest>(id);
  request.set_detail(v1::GetEvalRequest::DETAIL_SUMMARY);
  request.set_wait_ms(kPollTime.count());
  for (int failures = 0;;) {
    const absl::StatusOr<v1::Eval> eval = connection_.Call(&EvalStub::GetEval, request);
    if (eval.ok()) {
      failures = 0;
      show(*eval);
      if (eval->state() != v1::Eval::STATE_RUNNING) return absl::OkStatus();
      continue;
    }
    if (!absl::IsUnavailable(eval.status()) || ++failures > kMaxFailedPolls) return eval.status();
    std::this_thread::sleep_for(kPollTime);
    if (!connection_.AwaitContact()) return eval.status();
  }
}

absl::StatusOr<v1::Eval> EvalClient::Get(const std::string& id, v1::GetEvalRequest::Detail detail) {
  auto request = AboutEval<v1::GetEvalRequest>(id);
  request.set_detail(detail);
  return connection_.Call(&EvalStub::GetEval, request);
}

absl::StatusOr<v1::ListEvalsResponse> EvalClient::List(int limit) {
  v1::ListEvalsRequest request;
  request.set_limit(limit);
  return connection_.Call(&EvalStub::ListEvals, request);
}

absl::StatusOr<v1::EvalComparison> EvalClient::Compare(const std::string& a, const std::string& b) {
  v1::CompareEvalsRequest request;
  request.set_a(a);
  request.set_b(b);
  return connection_.Call(&EvalStub::CompareEvals, request);
}

absl::StatusOr<v1::Eval> EvalClient::Cancel(const std::string& id) {
  return connection_.Call(&EvalStub::CancelEval, AboutEval<v1::CancelEvalRequest>(id));
}

absl::StatusOr<v1::Eval> EvalClient::Resume(const std::string& id) {
  return connection_.Call(&EvalStub::ResumeEval, AboutEval<v1::ResumeEvalRequest>(id));
}

}  // namespace fixrunner::cli
