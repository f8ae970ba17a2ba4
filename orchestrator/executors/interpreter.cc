#include "orchestrator/executors/interpreter.h"

#include "common/status.h"
#include "fixrunner/v1/interpreter.grpc.pb.h"
#include "orchestrator/executors/call.h"
#include "orchestrator/executors/pool.h"

namespace fixrunner::orchestrator {
namespace {

using InterpreterStub = v1::Interpreter::Stub;

class GrpcInterpreter final : public Interpreter {
 public:
  explicit GrpcInterpreter(ExecutorPool& pool) : pool_(pool) {}

  absl::StatusOr<v1::InterpreterOffer> Describe(std::stop_token stop) override {
    v1::DescribeInterpretersRequest request;
    request.set_warm_up(true);
    return Unary(&InterpreterStub::DescribeInterpreters, request, stop);
  }

  absl::StatusOr<v1::RunProgramResponse> Run(const v1::RunProgramRequest& request,
                                             std::stop_token stop) override {
    return Unary(&InterpreterStub::RunProgram, request, stop);
  }

 private:
  template <typename Request, typename Response>
  absl::StatusOr<Response> Unary(grpc::Status (InterpreterStub::*method)(grpc::ClientContext*,
                                                                         const Request&, Response*),
                                 const Request& request, const std::stop_token& stop) {
    ASSIGN_OR_RETURN(const auto endpoints, pool_.Answering(ExecutorPool::kRestartTimeout, stop));
    const Endpoint& endpoint = *endpoints.front();
    InterpreterStub stub(endpoint.channel());
    return Call(endpoint.token(), stop).Unary(stub, method, request);
  }

  ExecutorPool& pool_;
};

}  // namespace

std::unique_ptr<Interpreter> MakeInterpreter(ExecutorPool& pool) {
  return std::make_unique<GrpcInterpreter>(pool);
}

}  // namespace fixrunner::orchestrator
