#pragma once

#include "absl/strings/string_view.h"

namespace fixrunner::orchestrator {

// The text of a file in prompts/, which must exist.
absl::string_view ChatText(absl::string_view name);

}  // namespace fixrunner::orchestrator
