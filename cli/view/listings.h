#pragma once

#include <string>

#include "cli/view/terminal.h"
#include "common/settings.h"
#include "fixrunner/v1/orchestrator.pb.h"

// What `runs`, `show`, `doctor`, `gc` and `settings` print.

namespace fixrunner::cli {

std::string RunsTable(const v1::ListRunsResponse& page, Style style);
std::string RunText(const v1::Run& run, Style style, bool whole = false);
std::string FindingsText(const v1::DiagnoseResponse& diagnosis, Style style);
std::string GarbageText(const v1::CollectGarbageResponse& removed);
// Secrets are hidden.
std::string SettingsText(const Settings& settings, Style style);

}  // namespace fixrunner::cli
