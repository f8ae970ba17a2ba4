#include "orchestrator/store/rows.h"

#include <limits>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "api/rules/clock.h"
#include "common/status.h"
#include "common/text.h"
#include "orchestrator/store/run_listing.h"

namespace fixrunner::orchestrator::rows {

absl::StatusOr<v1::Run> LoadRun(SQLite::Database& db, const std::string& id) {
  Query query(db, "SELECT run FROM runs WHERE id = ?", id);
  if (!query.executeStep()) return absl::NotFoundError("no run has the id " + Quoted(id));
  return query.Parsed<v1::Run>(0);
}

void SaveRun(SQLite::Database& db, const v1::Run& run) {
  Query(db,
        "INSERT INTO runs (id, status, updated_at, run, eval_id, verdict, words) "
        "VALUES (?1, ?2, ?3, ?4, nullif(?5, ''), ?6, ?7) ON CONFLICT (id) "
        "DO UPDATE SET status = ?2, updated_at = ?3, run = ?4, verdict = ?6, words = ?7",
        run.id(), run.status(), UnixMillis(run.updated_at()), run, run.evaluation().eval_id(),
        run.verdict(), WordsOf(run))
      .exec();
}

absl::StatusOr<std::string> CompleteId(Database& database, absl::string_view table,
                                       absl::string_view noun, const std::string& prefix) {
  // `~` sorts after every character of an id.
  const std::string sql =
      absl::StrCat("SELECT id FROM ", table, " WHERE id >= ?1 AND id < ?1 || '~' LIMIT 2");
  ASSIGN_OR_RETURN(const auto ids, database.Read<std::vector<std::string>>([&](auto& db) {
    return Query(db, sql.c_str(), absl::AsciiStrToLower(prefix)).Texts();
  }));
  if (ids.empty() || prefix.empty()) {
    return absl::NotFoundError(absl::StrCat("no ", noun, " has the id ", Quoted(prefix)));
  }
  if (ids.size() == 1) return ids.front();
  return absl::InvalidArgumentError(
      absl::StrCat("several ", noun, "s have an id that begins ", Quoted(prefix)));
}

absl::StatusOr<Page> Page::Of(int limit, const std::string& cursor) {
  constexpr int kDefaultSize = 50;
  constexpr int kMaxSize = 500;
  Page page{limit == 0 ? kDefaultSize : limit, std::numeric_limits<int64_t>::max()};
  if (page.size < 1 || page.size > kMaxSize) {
    return absl::InvalidArgumentError(absl::StrCat("limit must be from 1 to ", kMaxSize));
  }
  if (!cursor.empty() && (!absl::SimpleAtoi(cursor, &page.first) || page.first < 1)) {
    return absl::InvalidArgumentError("cursor must be the nextCursor of an earlier page");
  }
  return page;
}

stored::Task LoadTask(SQLite::Database& db, const std::string& id) {
  Query row(db, "SELECT task FROM tasks WHERE run_id = ?", id);
  row.executeStep();
  return row.Parsed<stored::Task>(0);
}

std::vector<v1::Attempt> LoadAttempts(SQLite::Database& db, const std::string& id) {
  std::vector<v1::Attempt> attempts;
  Query query(db, "SELECT attempt FROM attempts WHERE run_id = ? ORDER BY number", id);
  while (query.executeStep()) attempts.push_back(query.Parsed<v1::Attempt>(0));
  return attempts;
}

void DropOutput(v1::Attempt& attempt) {
  const auto drop = [](v1::CommandResult& command) {
    command.clear_stdout();
    command.clear_stderr();
  };
  if (attempt.has_command()) drop(*attempt.mutable_command());
  for (v1::Check& check : *attempt.mutable_checks()) drop(*check.mutable_command());
}

void AppendEvent(SQLite::Database& db, const std::string& id, v1::RunEvent event) {
  event.set_number(Query(db, "SELECT max(number) FROM events WHERE run_id = ?", id).Number() + 1);
  *event.mutable_time() = TimestampNow();
  Query(db, "INSERT INTO events VALUES (?, ?, ?)", id, event.number(), event).exec();
}

}  // namespace fixrunner::orchestrator::rows
