#pragma once

#include <vector>

#include "absl/strings/string_view.h"

namespace fixrunner::orchestrator {

// Whether its name, or what the tests' sources say of it, marks a file as one that tests write,
// and nothing marks it as one that they expect or run.
bool LooksLikeTestOutput(absl::string_view path,
                         const std::vector<absl::string_view>& test_sources);

}  // namespace fixrunner::orchestrator
