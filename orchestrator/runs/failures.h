#pragma once

#include "orchestrator/trees/tree.h"
#include "orchestrator/verdict/test_report.h"

namespace fixrunner::orchestrator {

// A test's message, at a length for the evidence.
std::string ShortMessage(absl::string_view message);

// Fills in the evidence's `failures`, from the report of `tree`.
void AddFailures(const Tree& tree, const TestReport& report, v1::Evidence& evidence);

}  // namespace fixrunner::orchestrator
