#include "orchestrator/store/swebench_logs.h"

#include "common/status.h"
#include "orchestrator/store/rows.h"

namespace fixrunner::orchestrator {

absl::Status PutSwebenchGrade(RunStore& store, const std::string& run_id,
                              const v1::SwebenchGrade& grade, const v1::SwebenchLog& log) {
  return store.database().Write([&](SQLite::Database& db) -> absl::Status {
    ASSIGN_OR_RETURN(v1::Run run, rows::LoadRun(db, run_id));
    *run.mutable_swebench() = grade;
    rows::SaveRun(db, run);
    Query(db, "REPLACE INTO swebench_logs VALUES (?, ?)", run_id, log).exec();
    return absl::OkStatus();
  });
}

absl::StatusOr<v1::SwebenchLog> GetSwebenchLog(RunStore& store, const std::string& run_id) {
  using Log = v1::SwebenchLog;
  return store.database().Read<Log>([&](SQLite::Database& db) -> absl::StatusOr<Log> {
    Query row(db, "SELECT log FROM swebench_logs WHERE run_id = ?", run_id);
    if (row.executeStep()) return row.Parsed<Log>(0);
    return absl::NotFoundError("the run was not graded by SWE-bench's rule");
  });
}

}  // namespace fixrunner::orchestrator
