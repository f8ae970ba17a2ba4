#pragma once

#include <cstdint>
#include <string>

#include "orchestrator/models/model.h"

namespace fixrunner::orchestrator {

// A sentence with the remedy if the server counted fewer input tokens than the prompt can have
// under any tokenizer. Else empty, as it is if the server counted none.
std::string WarnOfDroppedPrompt(const Prompt& prompt, int64_t counted);

}  // namespace fixrunner::orchestrator
