#pragma once

#include <string>
#include <vector>

#include "orchestrator/ecosystems/framework.h"

namespace fixrunner::orchestrator {

// JavaScript hooks write reports that the code under test cannot forge or edit.
//
// The report folder starts with `node.key`, which holds `0 <key>`. A framework's hook takes it
// before any test is loaded, leaves `1 <Digest(key)>` for the next, and writes
// `<framework>-0.sealed`. Each line of that is `<Digest(key, number of the line from 0, text)>
// <text>`.

// Puts a new key in the report folder.
void AddReportKey(Probe& probe);

// The text of each of a framework's reports, in the order in which they started. A report ends
// before its first line that is not genuine, which marks `report` as damaged.
std::vector<std::string> UnsealReports(absl::string_view framework, const Probe& probe,
                                       const ReportFiles& files, ReportBuilder& report);

// False if a hook took a key and its report is gone.
bool HasEverySealedReport(const Probe& probe, const ReportFiles& files);

}  // namespace fixrunner::orchestrator
