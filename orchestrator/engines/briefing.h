#pragma once

#include <string>

#include "orchestrator/engines/engine.h"

namespace fixrunner::orchestrator {

// The first message: the instruction, the failures, the code that they point to, the protected
// paths and a map of the folders. Valid UTF-8. All but the instruction and the fixed wording fits
// in `budget` bytes, and in 8 kB.
std::string DescribeTask(const EngineContext& context, const Feedback& feedback, size_t budget);

// Why a change was not accepted, likewise.
std::string DescribeFeedback(const Feedback& feedback, size_t budget);

// What EngineContext::run_tests gave, likewise.
std::string DescribeTests(const Feedback& result, size_t budget);

}  // namespace fixrunner::orchestrator
