#include "api/chat/program.h"
#include "api/chat/program_files.h"
#include "common/stop_when.h"
#include "fixrunner/v1/chat.grpc.pb.h"
#include "orchestrator/chat/chats.h"
#include "orchestrator/service/services.h"
#include "rpc/serving.h"

namespace fixrunner::orchestrator {
namespace {

class ChatService final : public v1::Chat::Service {
 public:
  ChatService(const Backend& backend, std::string token)
      : backend_(backend), token_(std::move(token)) {}

  grpc::Status Ask(grpc::ServerContext* context, const v1::AskRequest* request,
                   grpc::ServerWriter<v1::ChatEvent>* writer) override {
    return ServeWithToken(*context, token_, [&] {
      const StopWhen cancel([context] { return context->IsCancelled(); });
      return backend_.chats.Ask(
          *request, [&](const v1::ChatEvent& event) { writer->Write(event); }, cancel.token());
    });
  }

  grpc::Status Interpret(grpc::ServerContext* context, const v1::Program* program,
                         v1::ProgramResult* result) override {
    return ServeWithToken(*context, token_, [&] { return Run(*context, *program, {}, *result); });
  }

  grpc::Status InterpretWithFiles(grpc::ServerContext* context, const v1::InterpretRequest* request,
                                  v1::ProgramResult* result) override {
    return ServeWithToken(*context, token_, [&] {
      return Run(*context, request->program(), request->files(), *result);
    });
  }

 private:
  absl::Status Run(const grpc::ServerContext& context, const v1::Program& program,
                   const ProgramFiles& files, v1::ProgramResult& result) const {
    RETURN_IF_ERROR(CheckProgram(program));
    RETURN_IF_ERROR(CheckProgramFiles(files));
    v1::RunProgramRequest request;
    *request.mutable_program() = program;
    *request.mutable_files() = files;
    const StopWhen cancel([&context] { return context.IsCancelled(); });
    ASSIGN_OR_RETURN(v1::RunProgramResponse response,
                     backend_.interpreter.Run(request, cancel.token()));
    result.Swap(response.mutable_result());
    return absl::OkStatus();
  }

  const Backend backend_;
  const std::string token_;
};

}  // namespace

GrpcServices::value_type MakeChatService(const Backend& backend, const Policy& policy) {
  return {v1::Chat::service_full_name(), std::make_shared<ChatService>(backend, policy.token)};
}

}  // namespace fixrunner::orchestrator
