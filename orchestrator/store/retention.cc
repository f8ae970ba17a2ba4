#include "absl/time/clock.h"
#include "common/status.h"
#include "fixrunner/v1/evaluation.pb.h"
#include "orchestrator/store/rows.h"
#include "orchestrator/store/run_store.h"

namespace fixrunner::orchestrator {

absl::Status RunStore::AddUpload(const Upload& upload) {
  const auto insert = [&](SQLite::Database& db) {
    Query(db, "INSERT INTO uploads VALUES (?, ?, ?, ?)", upload.id, upload.name, upload.tree_id,
          absl::ToUnixMillis(absl::Now()))
        .exec();
    return absl::OkStatus();
  };
  return database_->Transact(insert, Database::Durability::kSynced);
}

absl::StatusOr<Upload> RunStore::GetUpload(const std::string& id) {
  Upload upload;
  RETURN_IF_ERROR(database_->Transact([&](SQLite::Database& db) {
    Query query(db, "SELECT name, tree_id FROM uploads WHERE id = ?", id);
    if (!query.executeStep()) return absl::NotFoundError("unknown uploadId");
    upload = {id, query.getColumn(0).getString(), query.getColumn(1).getString()};
    return absl::OkStatus();
  }));
  return upload;
}

absl::Status RunStore::DeleteUpload(const std::string& id) {
  return database_->Transact([&](SQLite::Database& db) {
    Query(db, "DELETE FROM uploads WHERE id = ?", id).exec();
    return absl::OkStatus();
  });
}

absl::Status RunStore::DeleteRun(const std::string& id) {
  return database_->Transact([&](SQLite::Database& db) -> absl::Status {
    ASSIGN_OR_RETURN(const v1::Run run, rows::LoadRun(db, id));
    if (!HasEnded(run.status())) {
      return absl::FailedPreconditionError("the run has not ended; cancel it first");
    }
    Query(db, "DELETE FROM runs WHERE id = ?", id).exec();
    return absl::OkStatus();
  });
}

absl::StatusOr<v1::CollectGarbageResponse> RunStore::DeleteUpTo(absl::Time cutoff) {
  v1::CollectGarbageResponse removed;
  RETURN_IF_ERROR(database_->Transact([&](SQLite::Database& db) {
    const int64_t millis = absl::ToUnixMillis(cutoff);
    removed.set_runs(
        Query(db,
              "DELETE FROM runs WHERE "
              "eval_id IN (SELECT id FROM evals WHERE updated_at <= ?1 AND state != ?2) OR "
              "eval_id IS NULL AND updated_at <= ?1 AND status NOT IN (?3, ?4)",
              millis, v1::Eval::STATE_RUNNING, v1::RUN_STATUS_QUEUED, v1::RUN_STATUS_RUNNING)
            .exec());
    removed.set_evaluations(Query(db, "DELETE FROM evals WHERE updated_at <= ? AND state != ?",
                                  millis, v1::Eval::STATE_RUNNING)
                                .exec());
    removed.set_uploads(Query(db,
                              "DELETE FROM uploads WHERE created_at <= ? AND "
                              "id NOT IN (SELECT upload_id FROM eval_tasks)",
                              millis)
                            .exec());
    db.exec("PRAGMA incremental_vacuum");
    return absl::OkStatus();
  }));
  return removed;
}

absl::StatusOr<std::set<std::string>> RunStore::TreesInUse() {
  std::set<std::string> trees;
  RETURN_IF_ERROR(database_->Transact([&](SQLite::Database& db) {
    Query query(db,
                "SELECT tree_id FROM uploads UNION "
                "SELECT tree_id FROM jobs JOIN runs ON runs.id = run_id WHERE status IN (?, ?)",
                v1::RUN_STATUS_QUEUED, v1::RUN_STATUS_RUNNING);
    while (query.executeStep()) trees.insert(query.getColumn(0).getString());
    return absl::OkStatus();
  }));
  return trees;
}

}  // namespace fixrunner::orchestrator
