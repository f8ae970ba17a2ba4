#pragma once

#include <memory>

#include "orchestrator/ecosystems/framework.h"

namespace fixrunner::orchestrator {

// Adds what a hook inside a test framework wrote from one process. Each line is one JSON object:
//   {"event": "start"}
//   {"event": "test", "id": ..., "status": "passed" | "failed" | "skipped", "file": ...,
//    "message": ..., "retried": true, "printed_names": [...], "expected_to_fail": true}
//   {"event": "group_failed", "id": ..., "prefix": ..., "file": ..., "message": ...}
//   {"event": "end"}
// A test that its framework runs again after a failure has one event, for its last try, with
// "retried". Other tests leave that member out. The last two are optional: see v1::TestResult.
// Any other line, or a text that does not go from "start" to "end", makes the report incomplete.
void AddHookEvents(absl::string_view text, ReportBuilder& report);

// Does so for the files `<framework>-*.jsonl` in the report folder, in the order of their names.
std::unique_ptr<ReportReader> ReadHookEvents(const std::string& framework, ReportBuilder& report);

}  // namespace fixrunner::orchestrator
