#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "fixrunner/v1/run.pb.h"
#include "orchestrator/store/database.h"
#include "orchestrator/store/job.h"

// What RunStore's transactions share.
namespace fixrunner::rows {

// Without its attempts and diff.
absl::StatusOr<v1::Run> LoadRun(SQLite::Database& db, const std::string& id);
void SaveRun(SQLite::Database& db, const v1::Run& run);

// The run must exist.
Job LoadJob(SQLite::Database& db, const std::string& id);
std::vector<v1::Attempt> LoadAttempts(SQLite::Database& db, const std::string& id);
void DropOutput(v1::Attempt& attempt);

// Gives the event its number and time.
void AppendEvent(SQLite::Database& db, const std::string& id, v1::RunEvent event);

}  // namespace fixrunner::rows
