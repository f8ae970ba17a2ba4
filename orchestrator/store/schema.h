#pragma once

namespace fixrunner::orchestrator {

// Entry n takes the database from format version n to n + 1. A released entry never changes.
// A BLOB holds the fixrunner.v1 message that its comment names. Times are Unix milliseconds.
inline constexpr const char* kMigrations[] = {
    R"sql(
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
)sql",
};

}  // namespace fixrunner::orchestrator
