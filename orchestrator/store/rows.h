#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "fixrunner/stored/task.pb.h"
#include "orchestrator/store/database.h"

// What the stores' transactions share.
namespace fixrunner::orchestrator::rows {

// Without its attempts and diff.
absl::StatusOr<v1::Run> LoadRun(SQLite::Database& db, const std::string& id);
void SaveRun(SQLite::Database& db, const v1::Run& run);

// INVALID_ARGUMENT: several ids of the table have this prefix. `noun` names one of its rows.
absl::StatusOr<std::string> CompleteId(Database& database, absl::string_view table,
                                       absl::string_view noun, const std::string& prefix);

// A page of a list that has the newest first.
struct Page {
  static absl::StatusOr<Page> Of(int limit, const std::string& cursor);

  int size;
  // The arrival number of its first row, which is what a cursor is.
  int64_t first;
};

// These two need the run to exist.
stored::Task LoadTask(SQLite::Database& db, const std::string& id);
std::vector<v1::Attempt> LoadAttempts(SQLite::Database& db, const std::string& id);
void DropOutput(v1::Attempt& attempt);

// Gives the event its number and time.
void AppendEvent(SQLite::Database& db, const std::string& id, v1::RunEvent event);

}  // namespace fixrunner::orchestrator::rows
