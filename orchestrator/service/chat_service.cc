#include <chrono>
#include <condition_variable>
#include <mutex>
#include <thread>

#include "api/chat/program.h"
#include "fixrunner/v1/chat.grpc.pb.h"
#include "orchestrator/chat/chats.h"
#include "orchestrator/service/services.h"
#include "orchestrator/service/serving.h"

namespace fixrunner::orchestrator {
namespace {

// Requests a stop when a call is cancelled, which a blocking server can learn only by asking.
class CancelWatch {
 public:
  explicit CancelWatch(const grpc::ServerContext& context)
      : watcher_([this, &context](const std::stop_token& finished) {
          std::mutex mutex;
          std::unique_lock lock(mutex);
          std::condition_variable_any pause;
          while (!finished.stop_requested() && !context.IsCancelled()) {
            pause.wait_for(lock, finished, std::chrono::milliseconds(50), [] { return false; });
          }
          source_.request_stop();
        }) {}

  std::stop_token token() const { return source_.get_token(); }

 private:
  std::stop_source source_;
  std::jthread watcher_;
};

class ChatService final : public v1::Chat::Service {
 public:
  ChatService(const Backend& backend, std::string token)
      : backend_(backend), token_(std::move(token)) {}

  grpc::Status Ask(grpc::ServerContext* context, const v1::AskRequest* request,
                   grpc::ServerWriter<v1::ChatEvent>* writer) override {
    return ServeWithToken(*context, token_, [&] {
      const CancelWatch watch(*context);
      return backend_.chats.Ask(
          *request, [&](const v1::ChatEvent& event) { writer->Write(event); }, watch.token());
    });
  }

  grpc::Status Interpret(grpc::ServerContext* context, const v1::Program* program,
                         v1::ProgramResult* result) override {
    return ServeWithToken(*context, token_, [&]() -> absl::Status {
      RETURN_IF_ERROR(CheckProgram(*program));
      v1::RunProgramRequest request;
      *request.mutable_program() = *program;
      const CancelWatch watch(*context);
      ASSIGN_OR_RETURN(v1::RunProgramResponse response,
                       backend_.interpreter.Run(request, watch.token()));
      result->Swap(response.mutable_result());
      return absl::OkStatus();
    });
  }

 private:
  const Backend backend_;
  const std::string token_;
};

}  // namespace

GrpcServices::value_type MakeChatService(const Backend& backend, const Policy& policy) {
  return {v1::Chat::service_full_name(), std::make_shared<ChatService>(backend, policy.token)};
}

}  // namespace fixrunner::orchestrator
