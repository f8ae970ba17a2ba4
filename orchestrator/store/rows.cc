#include "orchestrator/store/rows.h"

#include "common/text.h"
#include "proto/rules/clock.h"

namespace fixrunner::rows {

absl::StatusOr<v1::Run> LoadRun(SQLite::Database& db, const std::string& id) {
  Query query(db, "SELECT run FROM runs WHERE id = ?", id);
  if (!query.executeStep()) return absl::NotFoundError("no run has the id " + Quoted(id));
  return query.Parsed<v1::Run>(0);
}

void SaveRun(SQLite::Database& db, const v1::Run& run) {
  const int64_t updated_at =
      run.updated_at().seconds() * 1000 + run.updated_at().nanos() / 1'000'000;
  Query(db,
        "INSERT INTO runs (id, status, updated_at, run) VALUES (?1, ?2, ?3, ?4) "
        "ON CONFLICT (id) DO UPDATE SET status = ?2, updated_at = ?3, run = ?4",
        run.id(), run.status(), updated_at, run)
      .exec();
}

Job LoadJob(SQLite::Database& db, const std::string& id) {
  Query row(db,
            "SELECT request, tree_id, trusted, install_detected, build_detected, patch_summary, "
            "source_problem, source_warning FROM jobs WHERE run_id = ?",
            id);
  row.executeStep();
  return {.run_id = id,
          .request = row.Parsed<v1::RunRequest>(0),
          .tree_id = row.getColumn(1).getString(),
          .trusted = row.getColumn(2).getInt() != 0,
          .install_detected = row.getColumn(3).getInt() != 0,
          .build_detected = row.getColumn(4).getInt() != 0,
          .patch_summary = row.getColumn(5).getString(),
          .source_problem = row.getColumn(6).getString(),
          .source_warning = row.getColumn(7).getString()};
}

std::vector<v1::Attempt> LoadAttempts(SQLite::Database& db, const std::string& id) {
  std::vector<v1::Attempt> attempts;
  Query query(db, "SELECT attempt FROM attempts WHERE run_id = ? ORDER BY number", id);
  while (query.executeStep()) attempts.push_back(query.Parsed<v1::Attempt>(0));
  return attempts;
}

void DropOutput(v1::Attempt& attempt) {
  const auto drop = [](v1::CommandResult& command) {
    command.clear_stdout();
    command.clear_stderr();
  };
  if (attempt.has_command()) drop(*attempt.mutable_command());
  for (v1::Check& check : *attempt.mutable_checks()) drop(*check.mutable_command());
}

void AppendEvent(SQLite::Database& db, const std::string& id, v1::RunEvent event) {
  Query last(db, "SELECT max(number) FROM events WHERE run_id = ?", id);
  last.executeStep();
  event.set_number(last.getColumn(0).getInt64() + 1);
  *event.mutable_time() = TimestampNow();
  Query(db, "INSERT INTO events VALUES (?, ?, ?)", id, event.number(), event).exec();
}

}  // namespace fixrunner::rows
