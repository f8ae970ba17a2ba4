#pragma once

#include <string>

#include "absl/strings/string_view.h"

namespace fixrunner::orchestrator {

// Valid UTF-8: the text, or its head and its tail with a notice between them.
std::string Clipped(absl::string_view text, size_t bytes);

// A test's message or output in about `bytes`. It loses its colours, what it says of passing tests,
// and all but the first of each run of frames in others' code. If it must be cut too, the first
// failure stays.
std::string FailuresFirst(absl::string_view text, size_t bytes);

// The same for any command's output, which is only cut unless it lists many passing tests.
std::string CommandOutput(absl::string_view text, size_t bytes);

}  // namespace fixrunner::orchestrator
