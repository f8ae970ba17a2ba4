#pragma once

#include <memory>
#include <vector>

#include "orchestrator/models/provider.h"

namespace fixrunner::orchestrator {

// The `input` of a request to OpenAI's Responses API. An assistant's `replay` is a list of such
// items.
nlohmann::json ToResponsesItems(const std::vector<Message>& messages);

std::unique_ptr<Provider> NewResponsesProvider(ModelEndpoint endpoint);
std::unique_ptr<ReplyReader> NewResponsesReader(const ReplyListener& listener);

// The text of a `message` item.
std::string TextOfResponsesItem(const nlohmann::json& item);
// A reply's items less its reasoning, and less the ids that tie the others to that.
nlohmann::json WithoutReasoningItems(const nlohmann::json& items);

}  // namespace fixrunner::orchestrator
