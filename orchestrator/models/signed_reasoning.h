#pragma once

#include <vector>

#include "orchestrator/models/model.h"

namespace fixrunner::orchestrator {

// A provider signs a reply's reasoning together with all that came before it, and refuses it once
// that has changed. So whoever rewrites a conversation calls this. True if any was dropped.
// Reasoning that a server needs back whatever has changed stays.
bool DropSignedReasoning(std::vector<Message>& messages);

}  // namespace fixrunner::orchestrator
