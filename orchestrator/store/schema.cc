// A released migration never changes. A BLOB holds the message that its comment names, and times
// are Unix milliseconds.

#include "orchestrator/store/schema.h"

#include "fixrunner/stored/task.pb.h"
#include "fixrunner/v1/evaluation.pb.h"
#include "orchestrator/store/run_listing.h"

namespace fixrunner::orchestrator {
namespace {

void MakeFormat1(SQLite::Database& db) {
  db.exec(R"sql(
CREATE TABLE uploads (
  id TEXT PRIMARY KEY,
  name TEXT NOT NULL,
  tree_id TEXT NOT NULL,
  created_at INTEGER NOT NULL
) STRICT;

CREATE TABLE evals (
  arrival INTEGER PRIMARY KEY AUTOINCREMENT,
  id TEXT NOT NULL UNIQUE,
  state INTEGER NOT NULL,  -- Eval.State
  updated_at INTEGER NOT NULL,
  by_owner INTEGER NOT NULL,
  eval BLOB NOT NULL  -- Eval, less its tasks, with the statistics of its last change of state
) STRICT;

CREATE TABLE eval_tasks (
  eval_id TEXT NOT NULL REFERENCES evals (id) ON DELETE CASCADE,
  position INTEGER NOT NULL,  -- From 0
  id TEXT NOT NULL,
  upload_id TEXT NOT NULL,
  task BLOB NOT NULL,  -- EvalTask
  PRIMARY KEY (eval_id, position)
) STRICT;

CREATE TABLE eval_results (
  eval_id TEXT NOT NULL REFERENCES evals (id) ON DELETE CASCADE,
  position INTEGER NOT NULL,
  sample INTEGER NOT NULL,  -- As in EvalPlace
  result BLOB NOT NULL,  -- SampleResult
  PRIMARY KEY (eval_id, position, sample)
) STRICT;

CREATE TABLE runs (
  arrival INTEGER PRIMARY KEY AUTOINCREMENT,
  id TEXT NOT NULL UNIQUE,
  status INTEGER NOT NULL,  -- RunStatus
  updated_at INTEGER NOT NULL,
  eval_id TEXT REFERENCES evals (id) ON DELETE CASCADE,
  run BLOB NOT NULL  -- Run, less its attempts and diff
) STRICT;
CREATE INDEX runs_by_status ON runs (status, arrival);
CREATE INDEX runs_by_eval ON runs (eval_id, status, arrival);

CREATE TABLE jobs (
  run_id TEXT PRIMARY KEY REFERENCES runs (id) ON DELETE CASCADE,
  idempotency_key TEXT UNIQUE,
  request_digest TEXT NOT NULL,
  tree_id TEXT NOT NULL,
  trusted INTEGER NOT NULL,
  install_detected INTEGER NOT NULL,
  build_detected INTEGER NOT NULL,
  patch_summary TEXT NOT NULL,
  source_problem TEXT NOT NULL,
  source_warning TEXT NOT NULL,
  request BLOB NOT NULL  -- RunRequest
) STRICT;

CREATE TABLE attempts (
  run_id TEXT NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
  number INTEGER NOT NULL,
  attempt BLOB NOT NULL,  -- Attempt
  PRIMARY KEY (run_id, number)
) STRICT;

CREATE TABLE test_results (
  run_id TEXT NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
  attempt_number INTEGER NOT NULL,
  tests BLOB NOT NULL,  -- ListTestsResponse
  PRIMARY KEY (run_id, attempt_number)
) STRICT;

CREATE TABLE changes (
  run_id TEXT NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
  attempt_number INTEGER NOT NULL,  -- Of the attempt that prompted it
  diff BLOB NOT NULL,  -- Text in any encoding
  files BLOB NOT NULL,  -- ReadChangeResponse, with a chunk for each whole file
  PRIMARY KEY (run_id, attempt_number)
) STRICT;

CREATE TABLE events (
  run_id TEXT NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
  number INTEGER NOT NULL,
  event BLOB NOT NULL,  -- RunEvent
  PRIMARY KEY (run_id, number)
) STRICT;
)sql");
}

// Format 1 kept a sample's grading only with its evaluation. A run that has ended needs none.
void AddGrading(SQLite::Database& db, const v1::EvalPlace& place, stored::Task& task) {
  Query row(db, "SELECT task FROM eval_tasks WHERE eval_id = ? AND id = ?", place.eval_id(),
            place.task_id());
  if (!row.executeStep()) return;
  const auto of_eval = row.Parsed<v1::EvalTask>(0);
  task.set_test_patch(of_eval.test_patch());
  *task.mutable_must_still_pass() = of_eval.tests().must_still_pass();
}

void MoveJobsToTasks(SQLite::Database& db) {
  Query job(db,
            "SELECT request, tree_id, trusted, install_detected, build_detected, patch_summary, "
            "source_problem, source_warning, run FROM jobs JOIN runs ON id = run_id");
  while (job.executeStep()) {
    stored::Task task;
    *task.mutable_request() = job.Parsed<v1::RunRequest>(0);
    task.set_tree_id(job.getColumn(1).getString());
    task.set_trusted(job.getColumn(2).getInt() != 0);
    task.set_install_detected(job.getColumn(3).getInt() != 0);
    task.set_build_detected(job.getColumn(4).getInt() != 0);
    task.set_reference_summary(job.getColumn(5).getString());
    task.set_source_problem(job.getColumn(6).getString());
    task.set_source_warning(job.getColumn(7).getString());
    const auto run = job.Parsed<v1::Run>(8);
    if (run.has_evaluation() && run.verdict() == v1::VERDICT_UNSPECIFIED)
      AddGrading(db, run.evaluation(), task);
    Query(db,
          "INSERT INTO tasks SELECT run_id, idempotency_key, request_digest, tree_id, ? "
          "FROM jobs WHERE run_id = ?",
          task, run.id())
        .exec();
  }
}

void MoveChangesToCandidates(SQLite::Database& db) {
  Query change(db,
               "SELECT run, attempt, (SELECT count(*) FROM changes AS earlier "
               "WHERE earlier.run_id = id AND earlier.attempt_number <= number) "
               "FROM changes CROSS JOIN attempts USING (run_id) CROSS JOIN runs ON id = run_id "
               "WHERE number = changes.attempt_number");
  while (change.executeStep()) {
    const auto run = change.Parsed<v1::Run>(0);
    const auto attempt = change.Parsed<v1::Attempt>(1);
    stored::Candidate candidate;
    candidate.set_number(change.getColumn(2).getInt());
    candidate.set_summary(attempt.patch().summary());
    *candidate.mutable_usage() = run.usage();
    Query(db,
          "INSERT INTO candidates SELECT run_id, ?, ?, diff, files FROM changes "
          "WHERE run_id = ? AND attempt_number = ?",
          candidate.number(), candidate, run.id(), attempt.number())
        .exec();
  }
}

void MakeFormat2(SQLite::Database& db) {
  db.exec(R"sql(
CREATE TABLE tasks (
  run_id TEXT PRIMARY KEY REFERENCES runs (id) ON DELETE CASCADE,
  idempotency_key TEXT UNIQUE,
  request_digest TEXT NOT NULL,
  tree_id TEXT NOT NULL,
  task BLOB NOT NULL  -- Task
) STRICT;

CREATE TABLE candidates (
  run_id TEXT NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
  number INTEGER NOT NULL,
  candidate BLOB NOT NULL,  -- Candidate
  diff BLOB NOT NULL,  -- Text in any encoding. Empty if every edit was set aside
  files BLOB NOT NULL,  -- ReadChangeResponse, with a chunk for each whole file
  PRIMARY KEY (run_id, number)
) STRICT;

-- The number of the candidate whose change is the run's, or 0.
ALTER TABLE runs ADD COLUMN candidate INTEGER NOT NULL DEFAULT 0;
CREATE INDEX eval_tasks_by_id ON eval_tasks (eval_id, id);
)sql");
  MoveJobsToTasks(db);
  MoveChangesToCandidates(db);
  db.exec(R"sql(
UPDATE runs SET candidate = (SELECT count(*) FROM candidates WHERE run_id = id)
  WHERE id IN (SELECT run_id FROM candidates);
DROP INDEX eval_tasks_by_id;
DROP TABLE jobs;
DROP TABLE changes;
)sql");
}

void MakeFormat3(SQLite::Database& db) {
  db.exec("ALTER TABLE uploads ADD COLUMN warning TEXT NOT NULL DEFAULT ''");
}

void MakeFormat4(SQLite::Database& db) {
  db.exec(R"sql(
CREATE TABLE test_records (
  key TEXT PRIMARY KEY,
  run_id TEXT NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
  created_at INTEGER NOT NULL,
  record BLOB NOT NULL  -- TestRecord
) STRICT;
)sql");
}

void MakeFormat5(SQLite::Database& db) {
  db.exec(R"sql(
CREATE TABLE swebench_logs (
  run_id TEXT PRIMARY KEY REFERENCES runs (id) ON DELETE CASCADE,
  log BLOB NOT NULL  -- SwebenchLog
) STRICT;
)sql");
}

void DescribeRunsForLists(SQLite::Database& db) {
  Query row(db, "SELECT run, eval FROM runs LEFT JOIN evals ON evals.id = eval_id");
  while (row.executeStep()) {
    auto run = row.Parsed<v1::Run>(0);
    if (!row.getColumn(1).isNull()) {
      run.mutable_evaluation()->set_eval_name(row.Parsed<v1::Eval>(1).plan().name());
    }
    Query(db, "UPDATE runs SET run = ?, verdict = ?, words = ? WHERE id = ?", run, run.verdict(),
          rows::WordsOf(run), run.id())
        .exec();
  }
}

void MakeFormat6(SQLite::Database& db) {
  db.exec(R"sql(
-- Of a zip: the folders that were taken off its paths.
ALTER TABLE uploads ADD COLUMN wrapper TEXT NOT NULL DEFAULT '';
-- The owner's, but last resumed by a network client.
ALTER TABLE evals ADD COLUMN restricted INTEGER NOT NULL DEFAULT 0;
-- Higher than any other of its evaluation had when it was written.
ALTER TABLE eval_results ADD COLUMN revision INTEGER NOT NULL DEFAULT 0;
CREATE INDEX eval_results_by_revision ON eval_results (eval_id, revision);
ALTER TABLE runs ADD COLUMN verdict INTEGER NOT NULL DEFAULT 0;
-- What a search looks in.
ALTER TABLE runs ADD COLUMN words TEXT NOT NULL DEFAULT '';
CREATE INDEX runs_by_owner ON runs (eval_id, arrival);
)sql");
  DescribeRunsForLists(db);
}

}  // namespace

absl::Span<const Migration> Migrations() {
  static constexpr Migration kMigrations[] = {MakeFormat1, MakeFormat2, MakeFormat3,
                                              MakeFormat4, MakeFormat5, MakeFormat6};
  return kMigrations;
}

}  // namespace fixrunner::orchestrator
