#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <stop_token>
#include <string>

#include "absl/status/status.h"
#include "orchestrator/chat/turn_text.h"
#include "orchestrator/executors/interpreter.h"

namespace fixrunner::orchestrator {

class Model;

struct ChatSettings {
  // Null if none is configured.
  std::shared_ptr<const Model> model;
  // What to say then.
  std::string how_to_set_model;
  std::string provider;
  std::string model_name;
  int64_t context_tokens = 0;
  int64_t max_parallel = 0;
};

// Answers questions with a model that runs code. Safe to call from any thread.
class Chats {
 public:
  Chats(ChatSettings settings, Interpreter& interpreter)
      : settings_(std::move(settings)), interpreter_(interpreter) {}

  // Chat.Ask of chat.proto. Events come on the calling thread. CANCELLED: `stop` was requested.
  absl::Status Ask(const v1::AskRequest& request, const ChatEventSink& emit, std::stop_token stop);

 private:
  const ChatSettings settings_;
  Interpreter& interpreter_;
  std::atomic<int64_t> under_way_ = 0;
};

}  // namespace fixrunner::orchestrator
