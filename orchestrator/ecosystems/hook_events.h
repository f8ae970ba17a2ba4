#pragma once

#include <memory>

#include "orchestrator/ecosystems/framework.h"

namespace fixrunner::orchestrator {

// Reads what the hooks inside a runner write: the files `<runner>-*.jsonl` in the report folder,
// one for each process that reports, in the order of their names. Each line is one JSON object:
//   {"event": "start"}
//   {"event": "test", "id": ..., "status": "passed" | "failed" | "skipped", "file": ..., "message":
//   ...}
//   {"event": "group_failed", "id": ..., "prefix": ..., "file": ..., "message": ...}
//   {"event": "end"}
// Any other line, or a file that does not go from "start" to "end", makes the report incomplete.
std::unique_ptr<ReportReader> ReadHookEvents(std::string runner, ReportBuilder& report);

}  // namespace fixrunner::orchestrator
