#include "web-gateway/evaluations_client.h"

#include "api/rules/about.h"
#include "fixrunner/v1/evaluation.grpc.pb.h"
#include "web-gateway/calls.h"

namespace fixrunner::gateway {
namespace {

using EvalStub = v1::Evaluations::Stub;

}  // namespace

absl::StatusOr<v1::Eval> EvaluationsClient::Start(const v1::StartEvalRequest& request) {
  Call call(connection_);
  v1::Eval eval;
  const auto writer = EvalStub(connection_.channel()).StartEval(call.context(), &eval);
  writer->WriteLast(request, {});
  RETURN_IF_ERROR(Explain(writer->Finish()));
  return eval;
}

absl::StatusOr<v1::Eval> EvaluationsClient::Get(const std::string& id) {
  return Unary(connection_, &EvalStub::GetEval, AboutEval<v1::GetEvalRequest>(id), kReadTimeout);
}

absl::StatusOr<v1::ListEvalsResponse> EvaluationsClient::List(const v1::ListEvalsRequest& request) {
  return Unary(connection_, &EvalStub::ListEvals, request, kReadTimeout);
}

absl::StatusOr<v1::EvalComparison> EvaluationsClient::Compare(const std::string& a,
                                                              const std::string& b) {
  v1::CompareEvalsRequest request;
  request.set_a(a);
  request.set_b(b);
  return Unary(connection_, &EvalStub::CompareEvals, request, kReadTimeout);
}

absl::StatusOr<v1::Eval> EvaluationsClient::Cancel(const std::string& id) {
  return Unary(connection_, &EvalStub::CancelEval, AboutEval<v1::CancelEvalRequest>(id));
}

absl::StatusOr<v1::Eval> EvaluationsClient::Resume(const std::string& id) {
  return Unary(connection_, &EvalStub::ResumeEval, AboutEval<v1::ResumeEvalRequest>(id));
}

}  // namespace fixrunner::gateway
