#include "orchestrator/store/database.h"

#include <SQLiteCpp/Transaction.h>
#include <fcntl.h>
#include <sqlite3.h>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"

namespace fixrunner::orchestrator {
namespace {

constexpr int kApplicationId = 0x46495852;  // "FIXR"
// For a backup or a shell that has the file open.
constexpr int kBusyTimeoutMs = 10'000;
constexpr int kReaders = 4;

absl::Status Migrate(SQLite::Database& database, absl::Span<const Migration> migrations) {
  const size_t version = database.execAndGet("PRAGMA user_version").getUInt();
  const bool is_new = database.execAndGet("SELECT count(*) FROM sqlite_schema").getInt() == 0;
  if (!is_new && database.execAndGet("PRAGMA application_id").getInt() != kApplicationId) {
    return absl::FailedPreconditionError("it is another program's database");
  }
  if (version > migrations.size()) {
    return absl::FailedPreconditionError(
        absl::StrCat("a later release wrote it, in format version ", version));
  }
  if (version == migrations.size()) return absl::OkStatus();
  for (const Migration migrate : migrations.subspan(version)) migrate(database);
  database.exec(absl::StrCat("PRAGMA application_id = ", kApplicationId,
                             "; PRAGMA user_version = ", migrations.size()));
  return absl::OkStatus();
}

absl::Status InTransaction(SQLite::Database& connection, const char* preamble, const auto& work) {
  try {
    connection.exec(preamble);
    SQLite::Transaction transaction(connection);
    RETURN_IF_ERROR(work(connection));
    transaction.commit();
    return absl::OkStatus();
  } catch (const SQLite::Exception& error) {
    const std::string message = absl::StrCat("the database failed: ", error.what());
    return error.getErrorCode() == SQLITE_FULL ? absl::ResourceExhaustedError(message)
                                               : absl::InternalError(message);
  }
}

}  // namespace

Database::Database(UniqueFd lock, const std::filesystem::path& path)
    : lock_(std::move(lock)), writer_(path.string(), SQLite::OPEN_READWRITE, kBusyTimeoutMs) {
  writer_.exec(
      "PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL; PRAGMA foreign_keys = ON; "
      "PRAGMA journal_size_limit = 16777216");
  for (int i = 0; i < kReaders; ++i) {
    idle_readers_.emplace_back(path.string(), SQLite::OPEN_READONLY, kBusyTimeoutMs);
    // In KiB. Each write voids a reader's cache, so a larger one only takes memory.
    idle_readers_.back().exec("PRAGMA cache_size = -256");
  }
}

absl::StatusOr<std::unique_ptr<Database>> Database::Open(const std::filesystem::path& path,
                                                         absl::Span<const Migration> migrations) {
  const auto refuse = [&](absl::string_view cause) {
    return absl::FailedPreconditionError(
        absl::StrCat("cannot use DATABASE_URL ", path.string(), ": ", cause));
  };
  const absl::Status folder = MakePrivateFolder(path.parent_path());
  if (!folder.ok()) return refuse(folder.message());
  // A second orchestrator would take this one's running runs for crashed ones.
  absl::StatusOr<UniqueFd> lock = TryLockFile(path.string() + ".lock");
  if (!lock.ok()) return refuse(lock.status().message());
  // Made here so that it is private: it holds users' logs and patches.
  const absl::Status created = OpenFile(path, O_RDWR | O_CREAT, 0600).status();
  if (!created.ok()) return refuse(created.message());

  std::unique_ptr<Database> database;
  try {
    database.reset(new Database(*std::move(lock), path));
  } catch (const SQLite::Exception& error) {
    return refuse(error.what());
  }
  const absl::Status migrated =
      database->Write([&](SQLite::Database& db) { return Migrate(db, migrations); });
  if (!migrated.ok()) return refuse(migrated.message());
  return database;
}

absl::Status Database::Transact(Durability durability, const Transaction& work) {
  const std::lock_guard lock(writer_mutex_);
  return InTransaction(writer_,
                       durability == Durability::kSynced ? "PRAGMA synchronous = FULL"
                                                         : "PRAGMA synchronous = NORMAL",
                       work);
}

absl::Status Database::Inspect(const Transaction& work) {
  std::list<SQLite::Database> borrowed;
  std::unique_lock lock(readers_mutex_);
  reader_returned_.wait(lock, [&] { return !idle_readers_.empty(); });
  borrowed.splice(borrowed.end(), idle_readers_, idle_readers_.begin());
  lock.unlock();
  const absl::Cleanup give_back = [&] {
    lock.lock();
    idle_readers_.splice(idle_readers_.begin(), borrowed);
    reader_returned_.notify_one();
  };
  return InTransaction(borrowed.front(), "", work);
}

absl::Status Database::CheckWritable() {
  return Write([](SQLite::Database& db) {
    db.exec(absl::StrCat("PRAGMA application_id = ", kApplicationId));
  });
}

void Query::BindBytes(int index, absl::string_view bytes) {
  // A null pointer would bind NULL.
  bind(index, static_cast<const void*>(bytes.empty() ? "" : bytes.data()),
       static_cast<int>(bytes.size()));
}

void Query::Parse(int column, google::protobuf::MessageLite& message) {
  const SQLite::Column bytes = getColumn(column);
  if (!message.ParseFromArray(bytes.getBlob(), bytes.getBytes())) {
    throw SQLite::Exception("a stored " + message.GetTypeName() + " is damaged");
  }
}

}  // namespace fixrunner::orchestrator
