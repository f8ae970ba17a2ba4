#pragma once

#include <map>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace fixrunner {

// Reads KEY=VALUE lines, with `export`, quotes, comments, a byte order mark and any line ends.
// Nothing is expanded. The last value of a key stands. INVALID_ARGUMENT names the line, and never
// repeats its text, which may be a secret.
absl::StatusOr<std::map<std::string, std::string>> ParseEnvFile(absl::string_view text);

}  // namespace fixrunner
