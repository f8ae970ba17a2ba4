#pragma once

#include <string>

#include "absl/strings/string_view.h"

// For reading Java, C and C++.

namespace fixrunner::orchestrator {

// The source at the same length, with spaces for its comments and for what is inside its quotes.
std::string BlankedCode(absl::string_view source);

// In blanked code, where the first block from `from` on has its closing brace. Else npos.
size_t EndOfBlock(absl::string_view code, size_t from);

}  // namespace fixrunner::orchestrator
