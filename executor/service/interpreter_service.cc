#include "common/files.h"
#include "common/status.h"
#include "executor/interpreter/interpreters.h"
#include "executor/service/services.h"
#include "fixrunner/v1/interpreter.grpc.pb.h"
#include "rpc/serving.h"

namespace fixrunner::executor {
namespace {

class InterpreterService final : public v1::Interpreter::Service {
 public:
  InterpreterService(std::string token, std::unique_ptr<Interpreters> interpreters)
      : token_(std::move(token)), interpreters_(std::move(interpreters)) {}

  grpc::Status DescribeInterpreters(grpc::ServerContext* context,
                                    const v1::DescribeInterpretersRequest* request,
                                    v1::InterpreterOffer* response) override {
    const auto cancelled = [context] { return context->IsCancelled(); };
    return ServeWithToken(*context, token_, [&] {
      return Fill(response, interpreters_->Describe(*request, cancelled));
    });
  }

  grpc::Status RunProgram(grpc::ServerContext* context, const v1::RunProgramRequest* request,
                          v1::RunProgramResponse* response) override {
    const auto cancelled = [context] { return context->IsCancelled(); };
    return ServeWithToken(*context, token_,
                          [&] { return Fill(response, interpreters_->Run(*request, cancelled)); });
  }

 private:
  const std::string token_;
  const std::unique_ptr<Interpreters> interpreters_;
};

}  // namespace

absl::StatusOr<GrpcServices::value_type> MakeInterpreterService(const Settings& settings,
                                                                Backend& backend) {
  const auto folder = ProgramFolder().parent_path() / "share/fixrunner/interpreters";
  ASSIGN_OR_RETURN(auto interpreters, Interpreters::Create(settings, backend, folder));
  return GrpcServices::value_type(
      v1::Interpreter::service_full_name(),
      std::make_shared<InterpreterService>(settings.Text(Setting::kExecutorToken),
                                           std::move(interpreters)));
}

}  // namespace fixrunner::executor
