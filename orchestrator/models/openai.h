#pragma once

#include <memory>
#include <vector>

#include "orchestrator/models/provider.h"

namespace fixrunner::orchestrator {

// The `messages` of a Chat Completions request, less the system's. An assistant's `replay` is one
// of them.
nlohmann::json ToOpenAiMessages(const std::vector<Message>& messages);

std::unique_ptr<Provider> NewOpenAiProvider(ModelEndpoint endpoint);
std::unique_ptr<ReplyReader> NewOpenAiReader(const ReplyListener& listener);

// An assistant's message of its text and calls. Arguments that are no JSON object become `{}`, as
// servers that parse them for a chat template take nothing else.
nlohmann::json ToOpenAiReply(const Message& message);

}  // namespace fixrunner::orchestrator
