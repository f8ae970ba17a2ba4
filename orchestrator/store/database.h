#pragma once

#include <SQLiteCpp/Database.h>
#include <SQLiteCpp/Statement.h>

#include <filesystem>
#include <functional>
#include <memory>
#include <mutex>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "common/files.h"
#include "google/protobuf/message_lite.h"

namespace fixrunner::orchestrator {

// The orchestrator's SQLite file. Safe to use from any thread: transactions take turns.
class Database {
 public:
  using Work = std::function<absl::Status(SQLite::Database&)>;

  // Every commit survives a crash of the process. Only a synced one is sure to survive a power cut.
  enum class Durability { kWritten, kSynced };

  // Brings the file up to date: `migrations[n]` takes it from version n to n + 1.
  // FAILED_PRECONDITION: it is no database of ours, is from a later release, or is in use.
  static absl::StatusOr<std::unique_ptr<Database>> Open(const std::filesystem::path& path,
                                                        absl::Span<const char* const> migrations);

  // Commits unless `work` fails or throws. RESOURCE_EXHAUSTED: the disk is full.
  absl::Status Transact(const Work& work, Durability durability = Durability::kWritten);
  // Makes a write that changes nothing.
  absl::Status CheckWritable();

 private:
  Database(UniqueFd lock, const std::filesystem::path& path);

  const UniqueFd lock_;
  std::mutex mutex_;
  SQLite::Database connection_;  // Guarded by mutex_.
};

// A statement with its `?` parameters bound. A message is bound as its bytes.
class Query : public SQLite::Statement {
 public:
  template <typename... Parameters>
  Query(SQLite::Database& database, const char* sql, const Parameters&... parameters)
      : Statement(database, sql) {
    [[maybe_unused]] int index = 0;
    (Bind(++index, parameters), ...);
  }

  void BindBytes(int index, absl::string_view bytes);

  // Throws if the column's bytes are no such message.
  template <typename Message>
  Message Parsed(int column) {
    Message message;
    Parse(column, message);
    return message;
  }

 private:
  void Bind(int index, int64_t number) { bind(index, number); }
  void Bind(int index, const std::string& text) { bind(index, text); }
  void Bind(int index, const google::protobuf::MessageLite& message) {
    BindBytes(index, message.SerializeAsString());
  }
  void Parse(int column, google::protobuf::MessageLite& message);
};

}  // namespace fixrunner::orchestrator
