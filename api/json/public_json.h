#pragma once

#include <string>

#include "fixrunner/v1/orchestrator.pb.h"
#include "fixrunner/v1/run.pb.h"

// The JSON that the REST API and `--json` give, as docs/api.md describes it. Every key is always
// present, and the text is valid UTF-8 with no final newline.

namespace fixrunner {

enum class JsonLayout { kOneLine, kIndented };

std::string ToJson(const v1::Run& run, JsonLayout layout = JsonLayout::kOneLine);
std::string ToJson(const v1::RunSummary& summary, JsonLayout layout = JsonLayout::kOneLine);
// {"runs": [...], "nextCursor": ...}
std::string ToJson(const v1::ListRunsResponse& page, JsonLayout layout = JsonLayout::kOneLine);
std::string ToJson(const v1::RunEvent& event, JsonLayout layout = JsonLayout::kOneLine);
std::string ToJson(const v1::Config& config, JsonLayout layout = JsonLayout::kOneLine);
// A body for POST /api/runs, and so with only the keys that were given.
std::string ToJson(const v1::RecallRunResponse& recalled, JsonLayout layout = JsonLayout::kOneLine);
// {"fixtures": [...]}
std::string ToJson(const v1::ListFixturesResponse& list, JsonLayout layout = JsonLayout::kOneLine);
// {"tests": [...]}
std::string ToJson(const v1::ListTestsResponse& list, JsonLayout layout = JsonLayout::kOneLine);

}  // namespace fixrunner
