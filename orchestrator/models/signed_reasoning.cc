#include "orchestrator/models/signed_reasoning.h"

#include "common/lenient_json.h"
#include "orchestrator/models/anthropic.h"
#include "orchestrator/models/responses.h"

namespace fixrunner::orchestrator {
namespace {

using lenient::ListAt;
using lenient::TextAt;
using nlohmann::json;

// Each of these says whether it changed the reply.
bool DropReasoningItems(json& items) {
  for (const json& item : items) {
    if (TextAt(item, "type") != "reasoning") continue;
    items = WithoutReasoningItems(items);
    return true;
  }
  return false;
}

bool DropThinkingBlocks(json& reply) {
  json::array_t blocks = ListAt(reply, "content");
  const auto is_thinking = [](const json& block) {
    return TextAt(block, "type").ends_with("thinking");
  };
  if (std::erase_if(blocks, is_thinking) == 0) return false;
  reply = ToAnthropicReply(std::move(blocks));
  return true;
}

bool DropReasoningDetails(json& reply) {
  const json::array_t& details = ListAt(reply, "reasoning_details");
  // Gemini refuses a call without its signature.
  if (details.empty() || TextAt(details.front(), "format").starts_with("google")) return false;
  reply.erase("reasoning_details");
  reply.erase("reasoning");
  return true;
}

}  // namespace

bool DropSignedReasoning(std::vector<Message>& messages) {
  bool dropped = false;
  for (Message& message : messages) {
    json& reply = message.replay;
    if (reply.is_array() ? DropReasoningItems(reply)
                         : DropThinkingBlocks(reply) || DropReasoningDetails(reply)) {
      message.reasoning.clear();
      dropped = true;
    }
  }
  return dropped;
}

}  // namespace fixrunner::orchestrator
