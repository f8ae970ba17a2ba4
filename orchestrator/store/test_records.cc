#include "absl/time/clock.h"
#include "orchestrator/store/rows.h"
#include "orchestrator/store/run_store.h"

namespace fixrunner::orchestrator {
namespace {

constexpr int kRecordsKept = 200;
// Tests may depend on the date, and on programs of the machine that no key covers.
constexpr absl::Duration kRecordLife = absl::Hours(24);

}  // namespace

absl::Status RunStore::PutTestRecord(const std::string& id, const std::string& key,
                                     const stored::TestRecord& record) {
  return database_->Write([&](SQLite::Database& db) {
    Query(db, "REPLACE INTO test_records VALUES (?, ?, ?, ?)", key, id,
          absl::ToUnixMillis(absl::Now()), record)
        .exec();
    Query(db,
          "DELETE FROM test_records WHERE rowid IN "
          "(SELECT rowid FROM test_records ORDER BY rowid DESC LIMIT -1 OFFSET ?)",
          kRecordsKept)
        .exec();
  });
}

absl::StatusOr<std::optional<stored::TestRecord>> RunStore::FindTestRecord(const std::string& key) {
  using Found = std::optional<stored::TestRecord>;
  return database_->Read<Found>([&](SQLite::Database& db) -> absl::StatusOr<Found> {
    Query row(db, "SELECT record FROM test_records WHERE key = ? AND created_at > ?", key,
              absl::ToUnixMillis(absl::Now() - kRecordLife));
    return row.executeStep() ? Found(row.Parsed<stored::TestRecord>(0)) : std::nullopt;
  });
}

}  // namespace fixrunner::orchestrator
