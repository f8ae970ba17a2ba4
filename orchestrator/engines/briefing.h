#pragma once

#include <string>

#include "orchestrator/engines/engine.h"

namespace fixrunner::orchestrator {

// The most that a first message takes, whatever the model's window.
inline constexpr size_t kMaxBriefingBytes = 60'000;

// The first message: the instruction, the failures, the source that they point to, the protected
// paths and the list of files. Valid UTF-8. All but the instruction and the fixed wording fits in
// `budget` bytes.
std::string DescribeTask(const EngineContext& context, const Feedback& feedback, size_t budget);

// Why a change was not accepted, likewise.
std::string DescribeFeedback(const Feedback& feedback, size_t budget);

// One a line. Paths that do not all fit are folded into their folders, the deepest first.
std::string ListedPaths(const std::vector<std::string>& paths, size_t budget);

// Valid UTF-8: the text, or its head and its tail with a notice between them.
std::string Clipped(absl::string_view text, size_t bytes);

}  // namespace fixrunner::orchestrator
