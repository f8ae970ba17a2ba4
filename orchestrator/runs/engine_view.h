#pragma once

#include "orchestrator/runs/baseline.h"
#include "orchestrator/runs/change/side.h"

namespace fixrunner::orchestrator {

// The only ways by which anything reaches an engine. All leave out a task's hidden parts.

// The arguments must outlive the result.
EngineContext ContextForEngine(const Baseline& baseline, Steps& steps, Journal& journal);
// For work on `tested`, which is the source with an issue's tests. The baseline hides nothing.
EngineContext ContextForEngine(const Baseline& baseline, Side& tested, const Protection& protection,
                               Journal& journal);

// `tests` and `command` are the last that ran on the code which `conclusion` is about.
Feedback FeedbackOf(const Baseline& baseline, const Conclusion& conclusion, int attempt_number,
                    const TestReport& tests, const v1::CommandResult& command);

}  // namespace fixrunner::orchestrator
