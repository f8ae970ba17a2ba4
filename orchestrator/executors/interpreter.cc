#include "orchestrator/executors/interpreter.h"

#include <grpcpp/channel.h>

#include "common/status.h"
#include "fixrunner/v1/interpreter.grpc.pb.h"
#include "orchestrator/executors/call.h"

namespace fixrunner {
namespace {

using Stub = v1::Interpreter::Stub;

class GrpcInterpreter final : public Interpreter {
 public:
  GrpcInterpreter(const std::string& address, std::string token)
      : address_(address),
        token_(std::move(token)),
        channel_(OpenChannel(address)),
        stub_(channel_) {}

  absl::StatusOr<v1::InterpreterOffer> Describe(std::stop_token stop) override {
    v1::DescribeInterpretersRequest request;
    request.set_warm_up(true);
    return Unary(&Stub::DescribeInterpreters, request, stop);
  }

  absl::StatusOr<v1::RunProgramResponse> Run(const v1::RunProgramRequest& request,
                                             std::stop_token stop) override {
    return Unary(&Stub::RunProgram, request, stop);
  }

 private:
  template <typename Request, typename Response>
  absl::StatusOr<Response> Unary(grpc::Status (Stub::*method)(grpc::ClientContext*, const Request&,
                                                              Response*),
                                 const Request& request, const std::stop_token& stop) {
    RETURN_IF_ERROR(AwaitExecutor(*channel_, address_, kRestartPatience, stop));
    Call call(token_, stop);
    Response response;
    RETURN_IF_ERROR(call.Outcome((stub_.*method)(call.context(), request, &response)));
    return response;
  }

  const std::string address_;
  const std::string token_;
  const std::shared_ptr<grpc::Channel> channel_;
  Stub stub_;
};

}  // namespace

std::unique_ptr<Interpreter> ConnectToInterpreter(const std::string& address,
                                                  const std::string& token) {
  return std::make_unique<GrpcInterpreter>(address, token);
}

}  // namespace fixrunner
