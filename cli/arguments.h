#pragma once

#include <string>
#include <variant>
#include <vector>

#include "absl/status/statusor.h"
#include "cli/commands/options.h"

namespace fixrunner::cli {

// Reads the words after the program's name. Gives a command to execute, or the text that answers
// --help or --version. INVALID_ARGUMENT says what is wrong with them.
absl::StatusOr<std::variant<Invocation, std::string>> ParseArguments(
    const std::vector<std::string>& words);

}  // namespace fixrunner::cli
