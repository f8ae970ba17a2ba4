#pragma once

#include "absl/strings/string_view.h"

namespace fixrunner::orchestrator {

// The text of a file in verifier/, which the build embeds.
absl::string_view VerifierText(absl::string_view name);

}  // namespace fixrunner::orchestrator
