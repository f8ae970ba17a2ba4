#pragma once

#include "orchestrator/runs/baseline.h"

namespace fixrunner::orchestrator {

// The only two ways by which anything reaches an engine. Both leave out a task's hidden parts.

// The arguments must outlive the result.
EngineContext ContextForEngine(const Baseline& baseline, Steps& steps, Journal& journal);

// `tests` and `command` are the last that ran on the code which `conclusion` is about.
Feedback FeedbackOf(const Baseline& baseline, const Conclusion& conclusion, int attempt_number,
                    const TestReport& tests, const v1::CommandResult& command);

}  // namespace fixrunner::orchestrator
