#pragma once

#include "absl/strings/string_view.h"

namespace fixrunner::orchestrator {

// The text of a file in prompts/, which the build embeds. Throws std::out_of_range if there is
// none.
absl::string_view PromptText(absl::string_view name);

}  // namespace fixrunner::orchestrator
