#include "orchestrator/store/eval_store.h"

#include "api/rules/clock.h"
#include "common/status.h"
#include "common/text.h"
#include "orchestrator/store/rows.h"

namespace fixrunner::orchestrator {
namespace {

using enum Database::Durability;

absl::Status NoSuchEval(const std::string& id) {
  return absl::NotFoundError("no evaluation has the id " + Quoted(id));
}

void LoadResults(SQLite::Database& db, v1::Eval& eval) {
  Query tasks(db, "SELECT id FROM eval_tasks WHERE eval_id = ? ORDER BY position", eval.id());
  for (const std::string& id : tasks.Texts()) {
    v1::TaskResult& task = *eval.add_tasks();
    task.set_id(id);
    for (int i = 0; i < eval.plan().samples(); ++i) task.add_samples();
  }
  Query results(db,
                "SELECT position, sample, result FROM eval_results WHERE eval_id = ? "
                "ORDER BY position, sample",
                eval.id());
  while (results.executeStep()) {
    v1::TaskResult& task = *eval.mutable_tasks(results.getColumn(0).getInt());
    const int sample = results.getColumn(1).getInt();
    v1::SampleResult& result =
        sample == 0 ? *task.mutable_check() : *task.mutable_samples(sample - 1);
    result = results.Parsed<v1::SampleResult>(2);
    if (task.invalid_reason().empty()) task.set_invalid_reason(result.invalid_reason());
  }
}

}  // namespace

absl::Status EvalStore::Add(const StoredEval& stored, const std::vector<v1::EvalTask>& tasks) {
  const v1::Eval& eval = stored.eval;
  const auto insert = [&](SQLite::Database& db) {
    Query(db, "INSERT INTO evals VALUES (NULL, ?, ?, ?, ?, ?)", eval.id(), eval.state(),
          UnixMillis(eval.updated_at()), stored.by_owner, eval)
        .exec();
    int position = 0;
    for (const v1::EvalTask& task : tasks) {
      Query(db, "INSERT INTO eval_tasks VALUES (?, ?, ?, ?, ?)", eval.id(), position++, task.id(),
            task.source().upload_id(), task)
          .exec();
    }
  };
  return database_.Write(insert, kSynced);
}

absl::Status EvalStore::Save(const v1::Eval& eval) {
  const auto update = [&](SQLite::Database& db) {
    Query query(db, "UPDATE evals SET state = ?, updated_at = ?, eval = ? WHERE id = ?",
                eval.state(), UnixMillis(eval.updated_at()), eval, eval.id());
    return query.exec() == 1 ? absl::OkStatus() : NoSuchEval(eval.id());
  };
  return database_.Write(update, kSynced);
}

absl::StatusOr<std::string> EvalStore::CompleteId(const std::string& prefix) {
  return rows::CompleteId(database_, "evals", "evaluation", prefix);
}

absl::StatusOr<StoredEval> EvalStore::Get(const std::string& id, bool with_results) {
  return database_.Read<StoredEval>([&](SQLite::Database& db) -> absl::StatusOr<StoredEval> {
    Query query(db, "SELECT eval, by_owner FROM evals WHERE id = ?", id);
    if (!query.executeStep()) return NoSuchEval(id);
    StoredEval stored{query.Parsed<v1::Eval>(0), query.getColumn(1).getInt() != 0};
    if (with_results) LoadResults(db, stored.eval);
    return stored;
  });
}

absl::StatusOr<v1::ListEvalsResponse> EvalStore::List(const v1::ListEvalsRequest& request) {
  ASSIGN_OR_RETURN(const rows::Page wanted, rows::Page::Of(request.limit(), request.cursor()));
  return database_.Read<v1::ListEvalsResponse>([&](SQLite::Database& db) {
    Query query(db, "SELECT arrival, eval FROM evals WHERE arrival <= ? ORDER BY arrival DESC",
                wanted.first);
    v1::ListEvalsResponse page;
    while (page.evals_size() < wanted.size && query.executeStep()) {
      *page.add_evals() = query.Parsed<v1::Eval>(1);
    }
    if (!query.isDone() && query.executeStep())
      page.set_next_cursor(query.getColumn(0).getString());
    return page;
  });
}

absl::StatusOr<std::vector<std::string>> EvalStore::RunningIds() {
  return database_.Read<std::vector<std::string>>([](SQLite::Database& db) {
    return Query(db, "SELECT id FROM evals WHERE state = ?", v1::Eval::STATE_RUNNING).Texts();
  });
}

absl::StatusOr<v1::EvalTask> EvalStore::GetTask(const std::string& id, int position) {
  return database_.Read<v1::EvalTask>([&](SQLite::Database& db) -> absl::StatusOr<v1::EvalTask> {
    Query query(db, "SELECT task FROM eval_tasks WHERE eval_id = ? AND position = ?", id, position);
    if (!query.executeStep()) return NoSuchEval(id);
    return query.Parsed<v1::EvalTask>(0);
  });
}

absl::Status EvalStore::PutResult(const SampleKey& key, const v1::SampleResult& result) {
  return database_.Write([&](SQLite::Database& db) {
    Query(db, "REPLACE INTO eval_results VALUES (?, ?, ?, ?)", key.eval_id, key.position,
          key.sample, result)
        .exec();
  });
}

}  // namespace fixrunner::orchestrator
