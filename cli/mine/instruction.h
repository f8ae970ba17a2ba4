#pragma once

#include <string>
#include <vector>

#include "absl/strings/string_view.h"

namespace fixrunner::cli {

// What an engine is told of a commit: its messages, less what git or a forge wrote, the trailers,
// the links to the change, and whatever quotes the lines that `fix` adds. Empty if nothing is left.
std::string InstructionFrom(const std::vector<std::string>& messages, absl::string_view fix);

}  // namespace fixrunner::cli
