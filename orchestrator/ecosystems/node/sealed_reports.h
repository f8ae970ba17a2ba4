#pragma once

#include <memory>
#include <string>
#include <vector>

#include "orchestrator/ecosystems/framework.h"

namespace fixrunner::orchestrator {

// JavaScript hooks write reports that the code under test cannot forge or edit.
//
// The report folder starts with `node.key`, which holds `0 <key>`. A runner's hook takes it before
// any test is loaded, leaves `1 <Digest(key)>` for the next, and writes `<runner>-0.sealed`. Each
// line of that is `<Digest(key, number of the line from 0, text)> <text>`.

// Puts a new key in the report folder.
void AddReportKey(Probe& probe);

// The text of each of a runner's reports, in the order in which they started. A report ends before
// its first line that is not genuine, which marks `report` as damaged.
std::vector<std::string> UnsealReports(absl::string_view runner, const Probe& probe,
                                       const ReportFiles& files, ReportBuilder& report);

// ReadHookEvents, for sealed reports. The arguments outlive the reader.
std::unique_ptr<ReportReader> ReadSealedEvents(std::string runner, const Probe& probe,
                                               ReportBuilder& report);

// Makes the report incomplete if a runner took a key and its report is gone.
std::unique_ptr<ReportReader> CountSealedReports(const Probe& probe, ReportBuilder& report);

}  // namespace fixrunner::orchestrator
