#pragma once

#include <memory>
#include <string>
#include <vector>

#include "orchestrator/models/provider.h"

namespace fixrunner::orchestrator {

// The `messages` of a Chat Completions request, less the system's. An assistant's `replay` is one
// of them.
nlohmann::json ToOpenAiMessages(const std::vector<Message>& messages);

std::unique_ptr<Provider> NewOpenAiProvider(ModelEndpoint endpoint);
std::unique_ptr<ReplyReader> NewOpenAiReader(const ReplyListener& listener);

// An assistant's message of its text and calls.
nlohmann::json ToOpenAiReply(const Message& message);

// The rest is common to Chat Completions and Responses.

bool IsOpenAiItself(const ModelEndpoint& endpoint);
// `path` is what follows the version.
std::string OpenAiUrl(const ModelEndpoint& endpoint, absl::string_view path);
HttpHeaders OpenAiHeaders(const ModelEndpoint& endpoint);
// The same for each call of a conversation, which sends them all to one prompt cache.
std::string CacheKeyOf(const Prompt& prompt);
// Arguments that are no JSON object become `{}`, as servers that parse them for a chat template
// take nothing else.
std::string SoundArguments(const ToolUse& call);

}  // namespace fixrunner::orchestrator
