#pragma once

#include <SQLiteCpp/Database.h>
#include <SQLiteCpp/Statement.h>

#include <condition_variable>
#include <filesystem>
#include <functional>
#include <list>
#include <memory>
#include <mutex>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "common/files.h"
#include "common/status.h"
#include "google/protobuf/message_lite.h"

namespace fixrunner::orchestrator {

// Takes a database from one format version to the next.
using Migration = void (*)(SQLite::Database&);

// The orchestrator's SQLite file. Safe to use from any thread: writers take turns, and readers
// never wait for them.
class Database {
 public:
  // Every commit survives a crash of the process. Only a synced one is sure to survive a power cut.
  enum class Durability { kWritten, kSynced };

  // Brings the file up to date: `migrations[n]` takes it from version n to n + 1.
  // FAILED_PRECONDITION: it is no database of ours, is from a later release, or is in use.
  static absl::StatusOr<std::unique_ptr<Database>> Open(const std::filesystem::path& path,
                                                        absl::Span<const Migration> migrations);

  // Commits unless `work` throws or gives an error. RESOURCE_EXHAUSTED: the disk is full.
  template <typename Work>
  absl::Status Write(const Work& work, Durability durability = Durability::kWritten) {
    return Transact(durability, [&](SQLite::Database& db) {
      if constexpr (std::is_void_v<decltype(work(db))>) {
        work(db);
        return absl::OkStatus();
      } else {
        return work(db);
      }
    });
  }

  // `work` sees all that had been committed when it began, and nothing later.
  template <typename Result, typename Work>
  absl::StatusOr<Result> Read(const Work& work) {
    absl::StatusOr<Result> result;
    RETURN_IF_ERROR(Inspect([&](SQLite::Database& db) {
      result = work(db);
      return absl::OkStatus();
    }));
    return result;
  }

  // Makes a write that changes nothing.
  absl::Status CheckWritable();

 private:
  using Transaction = std::function<absl::Status(SQLite::Database&)>;

  Database(UniqueFd lock, const std::filesystem::path& path);
  absl::Status Transact(Durability durability, const Transaction& work);
  absl::Status Inspect(const Transaction& work);

  const UniqueFd lock_;
  std::mutex writer_mutex_;
  SQLite::Database writer_;  // Guarded by writer_mutex_.

  std::mutex readers_mutex_;
  std::condition_variable reader_returned_;
  std::list<SQLite::Database> idle_readers_;  // Guarded by readers_mutex_.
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

  // These two give the first column: of the first row, which must exist, and of all rows.
  int64_t Number() {
    executeStep();
    return getColumn(0).getInt64();
  }
  std::vector<std::string> Texts() {
    std::vector<std::string> texts;
    while (executeStep()) texts.push_back(getColumn(0).getString());
    return texts;
  }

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
