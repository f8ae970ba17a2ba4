#include "absl/strings/str_cat.h"
#include "common/status.h"
#include "common/text.h"
#include "orchestrator/store/rows.h"
#include "orchestrator/store/run_store.h"

namespace fixrunner::orchestrator {
namespace {

constexpr size_t kEventsPerPage = 256;

constexpr char kLastChange[] =
    "SELECT diff, files FROM changes WHERE run_id = ? ORDER BY attempt_number DESC LIMIT 1";

v1::RunSummary Summarise(SQLite::Database& db, const v1::Run& run) {
  v1::RunSummary summary;
  summary.set_id(run.id());
  summary.set_status(run.status());
  summary.set_verdict(run.verdict());
  summary.set_upload_name(run.upload_name());
  summary.set_runner(run.runner());
  summary.set_engine(run.engine());
  if (run.has_evaluation()) *summary.mutable_evaluation() = run.evaluation();
  *summary.mutable_source() = run.source();
  *summary.mutable_created_at() = run.created_at();
  *summary.mutable_updated_at() = run.updated_at();
  Query count(db, "SELECT count(*) FROM attempts WHERE run_id = ?", run.id());
  count.executeStep();
  summary.set_attempt_count(count.getColumn(0).getInt());
  return summary;
}

absl::Status LoadEvents(SQLite::Database& db, const std::string& id, int64_t after,
                        EventPage& page) {
  Query run(db, "SELECT status FROM runs WHERE id = ?", id);
  if (!run.executeStep()) return absl::NotFoundError("no run has the id " + Quoted(id));
  Query query(db,
              "SELECT event FROM events WHERE run_id = ? AND number > ? ORDER BY number LIMIT ?",
              id, after, kEventsPerPage);
  while (query.executeStep()) page.events.push_back(query.Parsed<v1::RunEvent>(0));
  page.is_last = HasEnded(static_cast<v1::RunStatus>(run.getColumn(0).getInt())) &&
                 page.events.size() < kEventsPerPage;
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::string> RunStore::CompleteId(const std::string& prefix) {
  return rows::CompleteId(*database_, "runs", "run", prefix);
}

absl::StatusOr<v1::Run> RunStore::GetRun(const std::string& id, bool brief) {
  v1::Run run;
  RETURN_IF_ERROR(database_->Transact([&](SQLite::Database& db) -> absl::Status {
    ASSIGN_OR_RETURN(run, rows::LoadRun(db, id));
    for (v1::Attempt& attempt : rows::LoadAttempts(db, id)) {
      if (brief) rows::DropOutput(attempt);
      *run.add_attempts() = std::move(attempt);
    }
    Query change(db, kLastChange, id);
    if (!brief && change.executeStep()) run.set_diff(change.getColumn(0).getString());
    return absl::OkStatus();
  }));
  return run;
}

absl::StatusOr<Job> RunStore::GetJob(const std::string& id) {
  Job job;
  RETURN_IF_ERROR(database_->Transact([&](SQLite::Database& db) -> absl::Status {
    ASSIGN_OR_RETURN(const v1::Run run, rows::LoadRun(db, id));
    job = rows::LoadJob(db, id);
    if (run.has_evaluation()) job.evaluation = run.evaluation();
    return absl::OkStatus();
  }));
  return job;
}

absl::StatusOr<v1::RunSummary> RunStore::GetSummary(const std::string& id) {
  v1::RunSummary summary;
  RETURN_IF_ERROR(database_->Transact([&](SQLite::Database& db) -> absl::Status {
    ASSIGN_OR_RETURN(const v1::Run run, rows::LoadRun(db, id));
    summary = Summarise(db, run);
    return absl::OkStatus();
  }));
  return summary;
}

absl::StatusOr<v1::ListRunsResponse> RunStore::ListRuns(const v1::ListRunsRequest& request) {
  ASSIGN_OR_RETURN(const rows::Page wanted, rows::Page::Of(request.limit(), request.cursor()));
  v1::ListRunsResponse page;
  RETURN_IF_ERROR(database_->Transact([&](SQLite::Database& db) {
    // Two statements, since one for both cases could not use the index.
    Query query(
        db,
        request.status() == v1::RUN_STATUS_UNSPECIFIED
            ? "SELECT arrival, run FROM runs WHERE arrival <= ?1 ORDER BY arrival DESC LIMIT ?3"
            : "SELECT arrival, run FROM runs WHERE arrival <= ?1 AND status = ?2 "
              "ORDER BY arrival DESC LIMIT ?3",
        wanted.first, request.status(), wanted.size + 1);
    while (query.executeStep()) {
      if (page.runs_size() < wanted.size) {
        *page.add_runs() = Summarise(db, query.Parsed<v1::Run>(1));
      } else {
        page.set_next_cursor(query.getColumn(0).getString());
      }
    }
    return absl::OkStatus();
  }));
  return page;
}

absl::StatusOr<std::vector<std::string>> RunStore::RunningIds() {
  std::vector<std::string> ids;
  RETURN_IF_ERROR(database_->Transact([&](SQLite::Database& db) {
    Query query(db, "SELECT id FROM runs WHERE status = ?", v1::RUN_STATUS_RUNNING);
    while (query.executeStep()) ids.push_back(query.getColumn(0).getString());
    return absl::OkStatus();
  }));
  return ids;
}

absl::StatusOr<v1::ListTestsResponse> RunStore::GetTests(const std::string& id, int attempt) {
  v1::ListTestsResponse tests;
  RETURN_IF_ERROR(database_->Transact([&](SQLite::Database& db) {
    if (!Query(db, "SELECT 1 FROM attempts WHERE run_id = ? AND number = ?", id, attempt)
             .executeStep()) {
      return absl::NotFoundError(absl::StrCat("the run has no attempt ", attempt));
    }
    Query query(db, "SELECT tests FROM test_results WHERE run_id = ? AND attempt_number = ?", id,
                attempt);
    if (query.executeStep()) tests = query.Parsed<v1::ListTestsResponse>(0);
    return absl::OkStatus();
  }));
  return tests;
}

absl::StatusOr<v1::ReadChangeResponse> RunStore::GetChange(const std::string& id) {
  v1::ReadChangeResponse change;
  RETURN_IF_ERROR(database_->Transact([&](SQLite::Database& db) {
    Query query(db, kLastChange, id);
    if (!query.executeStep()) return absl::FailedPreconditionError("the run has judged no change");
    change = query.Parsed<v1::ReadChangeResponse>(1);
    change.set_diff(query.getColumn(0).getString());
    return absl::OkStatus();
  }));
  return change;
}

absl::StatusOr<EventPage> RunStore::ReadEvents(const std::string& id, int64_t after,
                                               std::chrono::milliseconds timeout,
                                               const std::function<bool()>& keep_waiting) {
  EventSignal& signal = SignalOf(id);
  auto deadline = std::chrono::steady_clock::now() + timeout;
  std::unique_lock lock(signal.mutex);
  while (true) {
    const int64_t heard = signal.count;
    lock.unlock();
    EventPage page;
    RETURN_IF_ERROR(
        database_->Transact([&](SQLite::Database& db) { return LoadEvents(db, id, after, page); }));
    if (!page.events.empty() || page.is_last) return page;
    lock.lock();
    do {
      if (std::chrono::steady_clock::now() < deadline) continue;
      if (!keep_waiting || !keep_waiting()) return page;
      deadline = std::chrono::steady_clock::now() + timeout;
    } while (!signal.raised.wait_until(lock, deadline, [&] { return signal.count != heard; }));
  }
}

absl::StatusOr<int64_t> RunStore::CountRuns(v1::RunStatus status) {
  int64_t count = 0;
  RETURN_IF_ERROR(database_->Transact([&](SQLite::Database& db) {
    Query query(db, "SELECT count(*) FROM runs WHERE eval_id IS NULL AND status = ?", status);
    query.executeStep();
    count = query.getColumn(0).getInt64();
    return absl::OkStatus();
  }));
  return count;
}

}  // namespace fixrunner::orchestrator
