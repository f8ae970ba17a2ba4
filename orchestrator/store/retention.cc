#include "absl/time/clock.h"
#include "common/status.h"
#include "fixrunner/v1/evaluation.pb.h"
#include "orchestrator/store/rows.h"
#include "orchestrator/store/run_store.h"

namespace fixrunner::orchestrator {
namespace {

// Repeats `step` until it gives 0, and gives the sum. Other writers get their turns in between.
absl::StatusOr<int> WriteInSteps(Database& database,
                                 const std::function<int(SQLite::Database&)>& step) {
  for (int sum = 0, count = 0;; sum += count) {
    RETURN_IF_ERROR(database.Write([&](SQLite::Database& db) { count = step(db); }));
    if (count == 0) return sum;
    absl::SleepFor(absl::Milliseconds(1));
  }
}

// Gives the number of pages by which the file shrank.
int ReleaseSomePages(SQLite::Database& db) {
  const int before = db.execAndGet("PRAGMA freelist_count").getInt();
  db.exec("PRAGMA incremental_vacuum(2000)");
  return before - db.execAndGet("PRAGMA freelist_count").getInt();
}

}  // namespace

absl::Status RunStore::AddUpload(const Upload& upload) {
  const auto insert = [&](SQLite::Database& db) {
    Query(db, "INSERT INTO uploads VALUES (?, ?, ?, ?, ?, ?)", upload.id, upload.name,
          upload.tree_id, absl::ToUnixMillis(absl::Now()), upload.warning, upload.wrapper)
        .exec();
  };
  return database_->Write(insert, Database::Durability::kSynced);
}

absl::StatusOr<Upload> RunStore::GetUpload(const std::string& id) {
  return database_->Read<Upload>([&](SQLite::Database& db) -> absl::StatusOr<Upload> {
    Query query(db, "SELECT name, tree_id, warning, wrapper FROM uploads WHERE id = ?", id);
    if (!query.executeStep()) return absl::NotFoundError("unknown uploadId");
    return Upload{id, query.getColumn(0).getString(), query.getColumn(1).getString(),
                  query.getColumn(2).getString(), query.getColumn(3).getString()};
  });
}

absl::Status RunStore::DeleteUpload(const std::string& id) {
  return database_->Write(
      [&](SQLite::Database& db) { Query(db, "DELETE FROM uploads WHERE id = ?", id).exec(); });
}

absl::Status RunStore::DeleteRun(const std::string& id) {
  return database_->Write([&](SQLite::Database& db) -> absl::Status {
    ASSIGN_OR_RETURN(const v1::Run run, rows::LoadRun(db, id));
    if (!HasEnded(run.status())) {
      return absl::FailedPreconditionError("the run has not ended; cancel it first");
    }
    Query(db, "DELETE FROM runs WHERE id = ?", id).exec();
    return absl::OkStatus();
  });
}

absl::StatusOr<v1::CollectGarbageResponse> RunStore::DeleteUpTo(absl::Time cutoff) {
  const int64_t millis = absl::ToUnixMillis(cutoff);
  int64_t passed = 0;
  const auto delete_some_runs = [&](SQLite::Database& db) {
    Query some(db,
               "DELETE FROM runs WHERE arrival IN (SELECT arrival FROM runs NOT INDEXED WHERE "
               "(eval_id IN (SELECT id FROM evals WHERE updated_at <= ?1 AND state != ?2) OR "
               "eval_id IS NULL AND updated_at <= ?1 AND status NOT IN (?3, ?4)) AND arrival > ?5 "
               "ORDER BY arrival LIMIT 200) RETURNING arrival",
               millis, v1::Eval::STATE_RUNNING, v1::RUN_STATUS_QUEUED, v1::RUN_STATUS_RUNNING,
               passed);
    int count = 0;
    for (; some.executeStep(); ++count) passed = std::max(passed, some.getColumn(0).getInt64());
    return count;
  };
  ASSIGN_OR_RETURN(const int runs, WriteInSteps(*database_, delete_some_runs));
  v1::CollectGarbageResponse removed;
  removed.set_runs(runs);
  RETURN_IF_ERROR(database_->Write([&](SQLite::Database& db) {
    removed.set_evaluations(Query(db, "DELETE FROM evals WHERE updated_at <= ? AND state != ?",
                                  millis, v1::Eval::STATE_RUNNING)
                                .exec());
    removed.set_uploads(Query(db,
                              "DELETE FROM uploads WHERE created_at <= ? AND "
                              "id NOT IN (SELECT upload_id FROM eval_tasks)",
                              millis)
                            .exec());
  }));
  RETURN_IF_ERROR(WriteInSteps(*database_, ReleaseSomePages).status());
  return removed;
}

absl::StatusOr<std::vector<std::string>> RunStore::TreesInUse() {
  return database_->Read<std::vector<std::string>>([](SQLite::Database& db) {
    return Query(db,
                 "SELECT tree_id FROM uploads UNION "
                 "SELECT tree_id FROM tasks JOIN runs ON id = run_id WHERE status IN (?, ?)",
                 v1::RUN_STATUS_QUEUED, v1::RUN_STATUS_RUNNING)
        .Texts();
  });
}

}  // namespace fixrunner::orchestrator
