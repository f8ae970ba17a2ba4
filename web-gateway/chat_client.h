#pragma once

#include <memory>

#include "absl/status/statusor.h"
#include "fixrunner/v1/chat.pb.h"
#include "web-gateway/connection.h"
#include "web-gateway/message_stream.h"

namespace fixrunner::gateway {

using ChatStream = MessageStream<v1::ChatEvent>;

// The calls of chat.proto, with the errors that it lists. Safe to call from any thread.
class ChatClient {
 public:
  explicit ChatClient(Connection& connection) : connection_(connection) {}

  std::unique_ptr<ChatStream> Ask(const v1::AskRequest& request);
  absl::StatusOr<v1::ProgramResult> Interpret(const v1::Program& program);

 private:
  Connection& connection_;
};

}  // namespace fixrunner::gateway
