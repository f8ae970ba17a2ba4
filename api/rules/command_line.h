#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace fixrunner {

// Splits a command into words by a shell's rules for quotes and backslashes. Nothing is expanded.
// What only a shell could do, such as `&&`, `$VAR` or a leading `VAR=x`, is INVALID_ARGUMENT, with
// a message that begins with `what` and advises `with_shell`.
absl::StatusOr<std::vector<std::string>> SplitCommand(absl::string_view what,
                                                      absl::string_view command,
                                                      absl::string_view with_shell);

}  // namespace fixrunner
