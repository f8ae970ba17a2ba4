#include "orchestrator/engines/conversation.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "orchestrator/engines/test_output.h"
#include "orchestrator/models/signed_reasoning.h"

namespace fixrunner::orchestrator {
namespace {

constexpr absl::string_view kRemovedOutput = "[This output was removed to save space.]";
constexpr absl::string_view kRemovedTurns =
    "\n[Your first steps were removed to save space. Your files are as you left them.]\n";
// Of the JSON around a message, a call or a result.
constexpr size_t kMessageFramingBytes = 40;
constexpr size_t kShortestResult = 400;

size_t BytesOf(const Message& message) {
  size_t bytes = kMessageFramingBytes + message.text.size() + message.reasoning.size();
  for (const ToolUse& call : message.calls) bytes += kMessageFramingBytes + call.arguments.size();
  for (const CallResult& result : message.results)
    bytes += kMessageFramingBytes + result.text.size();
  return bytes;
}

}  // namespace

Message& Conversation::UserMessage() {
  std::vector<Message>& messages = prompt_.messages;
  if (messages.empty() || messages.back().role != Message::Role::kUser) messages.emplace_back();
  return messages.back();
}

void Conversation::Say(const std::string& text) {
  if (prompt_.messages.empty()) task_ = text;
  UserMessage().text += text;
}

void Conversation::Answer(CallResult result) { UserMessage().results.push_back(std::move(result)); }

void Conversation::Hear(Message reply, int64_t input_tokens) {
  // A server that cut the prompt gives too low a count.
  if (input_tokens > 0) {
    bytes_per_token_ =
        std::clamp(static_cast<double>(Bytes()) / static_cast<double>(input_tokens), 1.0, 4.0);
  }
  prompt_.messages.push_back(std::move(reply));
}

size_t Conversation::Bytes() const {
  size_t bytes = prompt_.system.size();
  for (const ToolSpec& tool : prompt_.tools) {
    bytes += kMessageFramingBytes + tool.description.size() + tool.parameters.dump().size();
  }
  for (const Message& message : prompt_.messages) bytes += BytesOf(message);
  return bytes;
}

void Conversation::DropReasoning() { DropSignedReasoning(prompt_.messages); }

int64_t Conversation::EstimateTokens() const {
  return static_cast<int64_t>(static_cast<double>(Bytes()) / bytes_per_token_);
}

// Each trim spoils the server's prompt cache, so it goes far enough to be rare.
bool Conversation::Fit() { return EstimateTokens() > window_ * 9 / 10 && TrimTo(window_ * 6 / 10); }

bool Conversation::Shrink() {
  window_ = std::min(window_, EstimateTokens());
  return TrimTo(window_ * 6 / 10);
}

bool Conversation::TrimTo(int64_t tokens) {
  std::vector<Message>& messages = prompt_.messages;
  const size_t before = Bytes();
  const bool dropped_reasoning = DropSignedReasoning(messages);
  const auto is_over = [&] { return EstimateTokens() > tokens; };

  for (size_t i = 0; i + 1 < messages.size() && is_over(); ++i) {
    for (CallResult& result : messages[i].results) {
      if (result.text.size() > kShortestResult) result.text = std::string(kRemovedOutput);
    }
  }
  while (messages.size() > 3 && is_over()) {
    const std::string& said = messages[2].text;
    if (!said.empty() || messages[0].text == task_) {
      messages[0].text = absl::StrCat(task_, kRemovedTurns, said);
    }
    messages.erase(messages.begin() + 1, messages.begin() + 3);
  }
  // The newest results have not been read yet, so they are cut only as far as they must be.
  for (size_t most = BytesOf(messages.back()) / 2;
       most >= kShortestResult && EstimateTokens() > std::max(tokens, window_ * 8 / 10);
       most /= 2) {
    for (CallResult& result : messages.back().results) result.text = Clipped(result.text, most);
  }
  return dropped_reasoning || Bytes() < before;
}

}  // namespace fixrunner::orchestrator
