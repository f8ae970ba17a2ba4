#pragma once

#include <vector>

#include "absl/strings/string_view.h"

namespace fixrunner::orchestrator {

// What marks a file as one that tests write, weakest first.
enum class OutputSign { kNone, kItsName, kATestWritesIt };

// kNone if anything marks it as one that the tests expect or run.
OutputSign SignOfTestOutput(absl::string_view path,
                            const std::vector<absl::string_view>& test_sources);

}  // namespace fixrunner::orchestrator
