#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <nlohmann/json.hpp>
#include <stop_token>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace fixrunner::orchestrator {

struct ToolSpec {
  std::string name;
  std::string description;
  // A JSON Schema of an object.
  nlohmann::json parameters;
};

struct ToolUse {
  // Never empty, and unique in its reply: one is made up if the server gave none.
  std::string id;
  std::string name;
  // As the model wrote them, so perhaps not JSON. `{}` if it wrote none.
  std::string arguments;
};

struct CallResult {
  std::string call_id;
  std::string text;
  bool is_error = false;
};

struct Message {
  enum class Role { kUser, kAssistant };
  Role role = Role::kUser;
  std::string text;
  // Of an assistant.
  std::vector<ToolUse> calls;
  std::string reasoning;
  // Of an assistant: the reply in the provider's own form, with its thinking blocks. If it is in
  // the form of the API that is called, it is what is sent back, in place of the fields above.
  nlohmann::json replay;
  // Of a user: one for each call of the message before. They are sent before `text`.
  std::vector<CallResult> results;
};

struct Prompt {
  std::string model;
  std::string system;
  std::vector<ToolSpec> tools;
  // They alternate, and the first and the last are a user's.
  std::vector<Message> messages;
  int64_t max_reply_tokens = 0;
};

struct TokenCounts {
  // Includes the two cache counts.
  int64_t input = 0;
  int64_t output = 0;
  int64_t cache_read = 0;
  int64_t cache_write = 0;
};

struct ModelReply {
  Message message;
  // All zero if the server gave none.
  TokenCounts tokens;
  // It reached `max_reply_tokens`, so its text or its last call may be incomplete.
  bool cut_short = false;
  // The server counted far fewer tokens than were sent, so it has dropped part of the prompt.
  // Empty, or a sentence with the remedy.
  std::string warning;
  // The server refused the prompt's signed reasoning, so this reply was got without it. The
  // conversation should go on without it too: see DropSignedReasoning.
  bool dropped_reasoning = false;
};

// Either may be empty. They are called on the thread that called Complete.
struct ReplyListener {
  // The next slice of the reply's text. `block` counts its text blocks from 0.
  std::function<void(int block, absl::string_view text)> on_text;
  // The call failed, and is repeated after a wait. The text given so far is void.
  std::function<void(absl::string_view notice)> on_retry;
};

// A language model behind an API. Safe to call from any thread.
class Model {
 public:
  virtual ~Model() = default;
  // Gives one whole reply, and retries passing faults up to a bound. Messages are for users, name
  // the setting to change where one would help, and never hold the key.
  //   CANCELLED            `stop` was requested. It returns at once, also from a wait.
  //   OUT_OF_RANGE         the prompt is over the model's context window.
  //   FAILED_PRECONDITION  the key, the model's name or the request was refused.
  //   ABORTED              the API stayed down, or its quota is spent.
  virtual absl::StatusOr<ModelReply> Complete(const Prompt& prompt, const ReplyListener& listener,
                                              std::stop_token stop) const = 0;
};

struct ModelEndpoint {
  // `anthropic` or `openai`.
  std::string provider;
  // Empty: the provider's own. It may end in /v1.
  std::string base_url;
  // May be empty for a local server.
  std::string key;
  // `default`, `none`, or an effort such as `low`.
  std::string thinking = "default";
  int retries = 0;
  // `auto`, `responses` or `chat`.
  std::string openai_api = "auto";
};

std::unique_ptr<Model> ConnectToModel(ModelEndpoint endpoint);

}  // namespace fixrunner::orchestrator
