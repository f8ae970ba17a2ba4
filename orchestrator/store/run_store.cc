#include "orchestrator/store/run_store.h"

#include "api/rules/busy.h"
#include "api/rules/clock.h"
#include "api/rules/usage.h"
#include "common/status.h"
#include "common/text.h"
#include "orchestrator/store/rows.h"
#include "orchestrator/store/schema.h"

namespace fixrunner::orchestrator {
namespace {

using enum Database::Durability;

v1::RunStatus StatusOf(v1::Verdict verdict) {
  switch (verdict) {
    case v1::VERDICT_FIXED:
    case v1::VERDICT_ALREADY_PASSING:
      return v1::RUN_STATUS_PASSED;
    case v1::VERDICT_INFRA_ERROR:
    case v1::VERDICT_CANCELLED:
      return v1::RUN_STATUS_ERROR;
    default:
      return v1::RUN_STATUS_FAILED;
  }
}

v1::Run NewRun(const Job& job) {
  v1::Run run;
  run.set_id(job.run_id);
  *run.mutable_source() = job.request.source();
  *run.mutable_commands() = job.request.commands();
  run.set_max_attempts(job.request.max_attempts());
  run.set_runner(job.request.runner());
  if (!job.sandbox.remote_root().empty()) *run.mutable_sandbox() = job.sandbox;
  run.set_upload_name(job.upload_name);
  run.set_engine(job.request.engine());
  run.set_model(job.request.model());
  if (job.request.has_agent()) *run.mutable_agent() = job.request.agent();
  run.set_instruction(job.request.instruction());
  if (job.evaluation) *run.mutable_evaluation() = *job.evaluation;
  *run.mutable_created_at() = TimestampNow();
  *run.mutable_updated_at() = run.created_at();
  return run;
}

void MoveTo(SQLite::Database& db, v1::Run& run, v1::RunStatus status, absl::string_view message) {
  run.set_status(status);
  if (status != v1::RUN_STATUS_QUEUED) *run.mutable_updated_at() = TimestampNow();
  rows::SaveRun(db, run);
  v1::RunEvent event;
  event.mutable_status()->set_status(status);
  event.mutable_status()->set_verdict(run.verdict());
  event.mutable_status()->set_message(ToValidUtf8(message));
  rows::AppendEvent(db, run.id(), std::move(event));
}

void SaveAttempt(SQLite::Database& db, const std::string& id, const v1::Attempt& attempt) {
  Query(db, "REPLACE INTO attempts VALUES (?, ?, ?)", id, attempt.number(), attempt).exec();
  v1::RunEvent event;
  *event.mutable_attempt() = attempt;
  rows::DropOutput(*event.mutable_attempt());
  rows::AppendEvent(db, id, std::move(event));
}

absl::StatusOr<std::optional<std::string>> RunWithKey(SQLite::Database& db,
                                                      const Idempotency& idempotency) {
  Query query(db, "SELECT run_id, request_digest FROM jobs WHERE idempotency_key = ?",
              idempotency.key);
  if (!query.executeStep()) return std::nullopt;
  if (query.getColumn(1).getString() == idempotency.request_digest) {
    return query.getColumn(0).getString();
  }
  return absl::AlreadyExistsError("the idempotency key was used for a different request");
}

int64_t CountWaiting(SQLite::Database& db) {
  Query count(db, "SELECT count(*) FROM runs WHERE eval_id IS NULL AND status = ?",
              v1::RUN_STATUS_QUEUED);
  count.executeStep();
  return count.getColumn(0).getInt64();
}

}  // namespace

bool HasEnded(v1::RunStatus status) {
  return status != v1::RUN_STATUS_QUEUED && status != v1::RUN_STATUS_RUNNING;
}

absl::StatusOr<std::unique_ptr<RunStore>> RunStore::Open(const std::filesystem::path& path) {
  ASSIGN_OR_RETURN(std::unique_ptr<Database> database, Database::Open(path, kMigrations));
  return std::unique_ptr<RunStore>(new RunStore(std::move(database)));
}

RunStore::RunStore(std::unique_ptr<Database> database) : database_(std::move(database)) {}

RunStore::~RunStore() = default;

absl::Status RunStore::Announce(const std::string& id, absl::Status committed) {
  RETURN_IF_ERROR(committed);
  EventSignal& signal = SignalOf(id);
  const std::lock_guard lock(signal.mutex);
  ++signal.count;
  signal.raised.notify_all();
  return committed;
}

absl::StatusOr<std::string> RunStore::Enqueue(const Job& job, const Idempotency& idempotency,
                                              std::optional<int64_t> max_queued) {
  // A row that cannot be read back would stop the queue for good.
  if (!v1::RunRequest().ParseFromString(job.request.SerializeAsString())) {
    return absl::InvalidArgumentError(
        "a command, perhaps one that was detected from a manifest, is not valid UTF-8");
  }
  std::optional<std::string> earlier;
  const auto insert = [&](SQLite::Database& db) -> absl::Status {
    ASSIGN_OR_RETURN(earlier, RunWithKey(db, idempotency));
    if (earlier) return absl::OkStatus();
    if (max_queued && CountWaiting(db) >= *max_queued) {
      return BusyError(absl::StrCat(Counted(*max_queued, "run"),
                                    " in the queue, the most that MAX_QUEUED_RUNS allows"));
    }
    v1::Run run = NewRun(job);
    MoveTo(db, run, v1::RUN_STATUS_QUEUED, "");
    Query(db, "INSERT INTO jobs VALUES (?, nullif(?, ''), ?, ?, ?, ?, ?, ?, ?, ?, ?)", job.run_id,
          idempotency.key, idempotency.request_digest, job.tree_id, job.trusted,
          job.install_detected, job.build_detected, job.patch_summary, job.source_problem,
          job.source_warning, job.request)
        .exec();
    return absl::OkStatus();
  };
  RETURN_IF_ERROR(database_->Transact(insert, kSynced));
  return earlier.value_or(job.run_id);
}

absl::StatusOr<std::optional<std::string>> RunStore::FindRepeated(const Idempotency& idempotency) {
  std::optional<std::string> earlier;
  RETURN_IF_ERROR(database_->Transact([&](SQLite::Database& db) -> absl::Status {
    ASSIGN_OR_RETURN(earlier, RunWithKey(db, idempotency));
    return absl::OkStatus();
  }));
  return earlier;
}

absl::StatusOr<std::optional<Job>> RunStore::ClaimNext() {
  std::optional<Job> job;
  RETURN_IF_ERROR(database_->Transact([&](SQLite::Database& db) {
    Query next(db,
               "SELECT run FROM runs WHERE eval_id IS NULL AND status = ? ORDER BY arrival LIMIT 1",
               v1::RUN_STATUS_QUEUED);
    if (!next.executeStep()) return absl::OkStatus();
    auto run = next.Parsed<v1::Run>(0);
    next.reset();
    MoveTo(db, run, v1::RUN_STATUS_RUNNING, "");
    job = rows::LoadJob(db, run.id());
    return absl::OkStatus();
  }));
  if (job) RETURN_IF_ERROR(Announce(job->run_id, absl::OkStatus()));
  return job;
}

absl::StatusOr<bool> RunStore::Claim(const std::string& id) {
  bool was_queued = false;
  RETURN_IF_ERROR(Announce(id, database_->Transact([&](SQLite::Database& db) -> absl::Status {
    ASSIGN_OR_RETURN(v1::Run run, rows::LoadRun(db, id));
    was_queued = run.status() == v1::RUN_STATUS_QUEUED;
    if (was_queued) MoveTo(db, run, v1::RUN_STATUS_RUNNING, "");
    return absl::OkStatus();
  })));
  return was_queued;
}

absl::Status RunStore::Requeue(const std::string& id, absl::string_view reason,
                               bool counts_as_restart) {
  return Announce(id, database_->Transact([&](SQLite::Database& db) -> absl::Status {
    ASSIGN_OR_RETURN(v1::Run run, rows::LoadRun(db, id));
    if (HasEnded(run.status())) return absl::OkStatus();
    Query(db, "DELETE FROM attempts WHERE run_id = ?", id).exec();
    Query(db, "DELETE FROM test_results WHERE run_id = ?", id).exec();
    Query(db, "DELETE FROM changes WHERE run_id = ?", id).exec();
    run.clear_isolation();
    run.clear_warnings();
    if (counts_as_restart) run.set_restarts(run.restarts() + 1);
    MoveTo(db, run, v1::RUN_STATUS_QUEUED, reason);
    return absl::OkStatus();
  }));
}

absl::Status RunStore::Finish(const std::string& id, const Conclusion& conclusion) {
  std::optional<v1::Run> ended;
  const auto finish = [&](SQLite::Database& db) -> absl::Status {
    ASSIGN_OR_RETURN(v1::Run run, rows::LoadRun(db, id));
    if (HasEnded(run.status())) return absl::OkStatus();
    std::set<std::string> seen;
    for (v1::Attempt& attempt : rows::LoadAttempts(db, id)) {
      for (const std::string& path : attempt.patch().changed_files()) {
        if (seen.insert(path).second) run.add_changed_files(path);
      }
      if (attempt.status() != v1::RUN_STATUS_RUNNING) continue;
      attempt.set_status(v1::RUN_STATUS_ERROR);
      SaveAttempt(db, id, attempt);
    }
    run.set_verdict(conclusion.verdict);
    run.set_message(ToValidUtf8(conclusion.message));
    if (conclusion.evidence) *run.mutable_evidence() = *conclusion.evidence;
    MoveTo(db, run, StatusOf(conclusion.verdict), conclusion.message);
    ended = std::move(run);
    return absl::OkStatus();
  };
  RETURN_IF_ERROR(database_->Transact(finish, kSynced));
  if (ended && on_finish_) on_finish_(*ended);
  return Announce(id, absl::OkStatus());
}

absl::Status RunStore::PutAttempt(const std::string& id, const v1::Attempt& attempt) {
  return Announce(id, database_->Transact([&](SQLite::Database& db) {
    SaveAttempt(db, id, attempt);
    return absl::OkStatus();
  }));
}

absl::Status RunStore::PutTests(const std::string& id, int attempt,
                                const v1::ListTestsResponse& tests) {
  return database_->Transact([&](SQLite::Database& db) {
    Query(db, "REPLACE INTO test_results VALUES (?, ?, ?)", id, attempt, tests).exec();
    return absl::OkStatus();
  });
}

absl::Status RunStore::PutChange(const std::string& id, int attempt, absl::string_view diff,
                                 const v1::ReadChangeResponse& files) {
  return database_->Transact([&](SQLite::Database& db) {
    Query insert(db, "REPLACE INTO changes VALUES (?1, ?2, ?4, ?3)", id, attempt, files);
    insert.BindBytes(4, diff);
    insert.exec();
    return absl::OkStatus();
  });
}

absl::Status RunStore::AddOutput(const std::string& id, const v1::RunEvent::Output& output) {
  v1::RunEvent event;
  *event.mutable_output() = output;
  return Announce(id, database_->Transact([&](SQLite::Database& db) {
    rows::AppendEvent(db, id, std::move(event));
    return absl::OkStatus();
  }));
}

absl::Status RunStore::AddTranscriptEntry(const std::string& id, const v1::TranscriptEntry& entry) {
  v1::RunEvent event;
  *event.mutable_transcript() = entry;
  return Announce(id, database_->Transact([&](SQLite::Database& db) -> absl::Status {
    if (entry.has_usage()) {
      ASSIGN_OR_RETURN(v1::Run run, rows::LoadRun(db, id));
      AddUsage(entry.usage(), *run.mutable_usage());
      rows::SaveRun(db, run);
    }
    rows::AppendEvent(db, id, std::move(event));
    return absl::OkStatus();
  }));
}

absl::Status RunStore::Amend(const std::string& id, const std::function<void(v1::Run&)>& edit) {
  return database_->Transact([&](SQLite::Database& db) -> absl::Status {
    ASSIGN_OR_RETURN(v1::Run run, rows::LoadRun(db, id));
    edit(run);
    rows::SaveRun(db, run);
    return absl::OkStatus();
  });
}

}  // namespace fixrunner::orchestrator
