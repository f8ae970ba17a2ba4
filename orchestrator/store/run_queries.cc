#include "absl/strings/str_cat.h"
#include "common/status.h"
#include "common/text.h"
#include "orchestrator/store/rows.h"
#include "orchestrator/store/run_listing.h"
#include "orchestrator/store/run_store.h"

namespace fixrunner::orchestrator {
namespace {

constexpr size_t kEventsPerPage = 256;

constexpr char kChangeOfRun[] =
    "SELECT diff, files FROM candidates JOIN runs ON id = run_id AND number = runs.candidate "
    "WHERE id = ? AND length(diff) > 0";

// Of a row that begins with a candidate's diff and files.
v1::ReadChangeResponse ChangeIn(Query& row) {
  auto change = row.Parsed<v1::ReadChangeResponse>(1);
  change.set_diff(row.getColumn(0).getString());
  return change;
}

v1::RunSummary Summarise(SQLite::Database& db, const v1::Run& run) {
  v1::RunSummary summary;
  summary.set_id(run.id());
  summary.set_status(run.status());
  summary.set_verdict(run.verdict());
  summary.set_upload_name(run.upload_name());
  summary.set_runner(run.runner());
  summary.set_engine(run.engine());
  if (run.has_evaluation()) *summary.mutable_evaluation() = run.evaluation();
  if (run.has_check()) *summary.mutable_check() = run.check();
  summary.set_patch_name(run.patch_name());
  *summary.mutable_source() = run.source();
  *summary.mutable_created_at() = run.created_at();
  *summary.mutable_updated_at() = run.updated_at();
  summary.set_attempt_count(static_cast<int>(
      Query(db, "SELECT count(*) FROM attempts WHERE run_id = ?", run.id()).Number()));
  return summary;
}

absl::StatusOr<EventPage> LoadEvents(SQLite::Database& db, const std::string& id, int64_t after) {
  Query run(db, "SELECT status FROM runs WHERE id = ?", id);
  if (!run.executeStep()) return absl::NotFoundError("no run has the id " + Quoted(id));
  Query query(db,
              "SELECT event FROM events WHERE run_id = ? AND number > ? ORDER BY number LIMIT ?",
              id, after, kEventsPerPage);
  EventPage page;
  while (query.executeStep()) page.events.push_back(query.Parsed<v1::RunEvent>(0));
  page.is_last = HasEnded(static_cast<v1::RunStatus>(run.getColumn(0).getInt())) &&
                 page.events.size() < kEventsPerPage;
  return page;
}

}  // namespace

absl::StatusOr<std::string> RunStore::CompleteId(const std::string& prefix) {
  return rows::CompleteId(*database_, "runs", "run", prefix);
}

absl::StatusOr<v1::Run> RunStore::GetRun(const std::string& id, bool brief) {
  return database_->Read<v1::Run>([&](SQLite::Database& db) -> absl::StatusOr<v1::Run> {
    ASSIGN_OR_RETURN(v1::Run run, rows::LoadRun(db, id));
    for (v1::Attempt& attempt : rows::LoadAttempts(db, id)) {
      if (brief) rows::DropOutput(attempt);
      *run.add_attempts() = std::move(attempt);
    }
    if (brief) return run;
    Query change(db, kChangeOfRun, id);
    if (change.executeStep()) run.set_diff(change.getColumn(0).getString());
    for (v1::CandidateResult& candidate : *run.mutable_candidates()) {
      Query own(db, "SELECT diff FROM candidates WHERE run_id = ? AND number = ?", id,
                candidate.change_number());
      if (own.executeStep()) candidate.set_diff(own.getColumn(0).getString());
    }
    return run;
  });
}

absl::StatusOr<Job> RunStore::GetJob(const std::string& id) {
  return database_->Read<Job>([&](SQLite::Database& db) -> absl::StatusOr<Job> {
    ASSIGN_OR_RETURN(v1::Run run, rows::LoadRun(db, id));
    return Job{std::move(run), rows::LoadTask(db, id)};
  });
}

absl::StatusOr<v1::RunSummary> RunStore::GetSummary(const std::string& id) {
  return database_->Read<v1::RunSummary>([&](auto& db) -> absl::StatusOr<v1::RunSummary> {
    ASSIGN_OR_RETURN(const v1::Run run, rows::LoadRun(db, id));
    return Summarise(db, run);
  });
}

absl::StatusOr<v1::ListRunsResponse> RunStore::ListRuns(const v1::ListRunsRequest& request) {
  ASSIGN_OR_RETURN(const rows::Page wanted, rows::Page::Of(request.limit(), request.cursor()));
  return database_->Read<v1::ListRunsResponse>([&](SQLite::Database& db) {
    v1::ListRunsResponse page;
    for (const int64_t arrival : rows::RunsFrom(db, request, wanted.first, wanted.size + 1)) {
      if (page.runs_size() == wanted.size) {
        page.set_next_cursor(absl::StrCat(arrival));
        break;
      }
      Query row(db, "SELECT run FROM runs WHERE arrival = ?", arrival);
      row.executeStep();
      *page.add_runs() = Summarise(db, row.Parsed<v1::Run>(0));
    }
    if (request.cursor().empty()) return page;
    const std::vector<int64_t> newer = rows::RunsAfter(db, request, wanted.first, wanted.size);
    if (!newer.empty()) page.set_previous_cursor(absl::StrCat(newer.back()));
    return page;
  });
}

absl::StatusOr<std::vector<std::string>> RunStore::RunningIds() {
  return database_->Read<std::vector<std::string>>([](SQLite::Database& db) {
    return Query(db, "SELECT id FROM runs WHERE status = ?", v1::RUN_STATUS_RUNNING).Texts();
  });
}

absl::StatusOr<v1::ListTestsResponse> RunStore::GetTests(const std::string& id, int attempt) {
  using Tests = v1::ListTestsResponse;
  return database_->Read<Tests>([&](SQLite::Database& db) -> absl::StatusOr<Tests> {
    if (!Query(db, "SELECT 1 FROM attempts WHERE run_id = ? AND number = ?", id, attempt)
             .executeStep()) {
      return absl::NotFoundError(absl::StrCat("the run has no attempt ", attempt));
    }
    Query query(db, "SELECT tests FROM test_results WHERE run_id = ? AND attempt_number = ?", id,
                attempt);
    return query.executeStep() ? query.Parsed<Tests>(0) : Tests();
  });
}

absl::StatusOr<v1::ReadChangeResponse> RunStore::GetChange(const std::string& id) {
  using Change = v1::ReadChangeResponse;
  return database_->Read<Change>([&](SQLite::Database& db) -> absl::StatusOr<Change> {
    Query query(db, kChangeOfRun, id);
    if (!query.executeStep()) return absl::FailedPreconditionError("the run has judged no change");
    return ChangeIn(query);
  });
}

absl::StatusOr<std::optional<StoredCandidate>> RunStore::GetLastCandidate(
    const std::string& id, const std::function<bool(const Candidate&)>& is_wanted) {
  return database_->Read<std::optional<StoredCandidate>>([&](SQLite::Database& db) {
    Query query(
        db, "SELECT diff, files, candidate FROM candidates WHERE run_id = ? ORDER BY number DESC",
        id);
    std::optional<StoredCandidate> last;
    while (!last && query.executeStep()) {
      const auto candidate = query.Parsed<Candidate>(2);
      if (!is_wanted || is_wanted(candidate)) last = {candidate, ChangeIn(query)};
    }
    return last;
  });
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
    ASSIGN_OR_RETURN(EventPage page, database_->Read<EventPage>([&](SQLite::Database& db) {
      return LoadEvents(db, id, after);
    }));
    if (!page.events.empty() || page.is_last) return page;
    lock.lock();
    do {
      if (std::chrono::steady_clock::now() < deadline) continue;
      if (!keep_waiting || !keep_waiting()) return page;
      deadline = std::chrono::steady_clock::now() + timeout;
    } while (!signal.raised.wait_until(lock, deadline, [&] { return signal.count != heard; }));
  }
}

}  // namespace fixrunner::orchestrator
