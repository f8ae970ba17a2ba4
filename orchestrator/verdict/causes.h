#pragma once

#include <string>

#include "absl/strings/string_view.h"

// What a command's output, or a test's message, says of why it failed. Each result is one short
// line of the text, or empty.

namespace fixrunner::orchestrator {

// The line that reads most like the error.
std::string ErrorIn(absl::string_view text);
// That, or else the last line.
std::string GistOf(absl::string_view text);
// A line about a host that could not be found or reached.
std::string NetworkErrorIn(absl::string_view text);

// Whether a test framework says that it found nothing to run.
bool SaysNoTests(absl::string_view output);

}  // namespace fixrunner::orchestrator
