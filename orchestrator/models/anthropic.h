#pragma once

#include <memory>
#include <vector>

#include "orchestrator/models/provider.h"

namespace fixrunner::orchestrator {

// The `messages` of a Messages request, with no cache breakpoints. An assistant's `replay` is one
// of them.
nlohmann::json ToAnthropicMessages(const std::vector<Message>& messages);

std::unique_ptr<Provider> NewAnthropicProvider(ModelEndpoint endpoint);
std::unique_ptr<ReplyReader> NewAnthropicReader(const ReplyListener& listener);

// A `tool_use` block. Arguments that are no JSON object become `{}`, as the API takes nothing else.
nlohmann::json ToAnthropicBlock(const ToolUse& call);
// An assistant's message of these blocks, mended where the API would refuse to take it back.
nlohmann::json ToAnthropicReply(nlohmann::json::array_t blocks);

}  // namespace fixrunner::orchestrator
