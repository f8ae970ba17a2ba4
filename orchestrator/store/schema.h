#pragma once

namespace fixrunner {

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

CREATE TABLE runs (
  arrival INTEGER PRIMARY KEY AUTOINCREMENT,
  id TEXT NOT NULL UNIQUE,
  status INTEGER NOT NULL,  -- RunStatus
  updated_at INTEGER NOT NULL,
  run BLOB NOT NULL  -- Run, less its attempts and diff
) STRICT;
CREATE INDEX runs_by_status ON runs (status, arrival);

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

}  // namespace fixrunner
