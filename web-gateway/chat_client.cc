#include "web-gateway/chat_client.h"

#include "fixrunner/v1/chat.grpc.pb.h"
#include "web-gateway/calls.h"

namespace fixrunner::gateway {

std::unique_ptr<ChatStream> ChatClient::Ask(const v1::AskRequest& request) {
  return std::make_unique<GrpcMessageStream<v1::ChatEvent>>(connection_, &v1::Chat::Stub::AsyncAsk,
                                                            request);
}

absl::StatusOr<v1::ProgramResult> ChatClient::Interpret(const v1::Program& program) {
  return Unary(connection_, &v1::Chat::Stub::Interpret, program);
}

}  // namespace fixrunner::gateway
