#include "orchestrator/store/run_listing.h"

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/substitute.h"

namespace fixrunner::orchestrator::rows {
namespace {

// SQLite limits a statement's depth.
constexpr size_t kMaxTerms = 32;

std::vector<int64_t> Matching(SQLite::Database& db, const v1::ListRunsRequest& request,
                              absl::string_view range, absl::string_view order, int count) {
  // Only the conditions that apply, since one for all cases could use no index.
  std::string filter = "TRUE";
  std::vector<std::string> texts = SearchTerms(request.search());
  for (size_t i = 1; i <= texts.size(); ++i)
    absl::StrAppend(&filter, " AND instr(words, ?", i, ")");
  if (!request.eval_id().empty()) {
    texts.push_back(request.eval_id());
    absl::StrAppend(&filter, " AND eval_id = ?", texts.size());
  }
  if (request.status() != v1::RUN_STATUS_UNSPECIFIED) {
    absl::StrAppend(&filter, " AND status = ", static_cast<int>(request.status()));
  }
  if (request.has_cancelled()) {
    absl::StrAppend(&filter, " AND verdict ",
                    request.cancelled() ? "= " : "!= ", static_cast<int>(v1::VERDICT_CANCELLED));
  }
  constexpr char kPlain[] = "SELECT arrival FROM runs WHERE $0 AND $1 ORDER BY arrival $2 LIMIT $3";
  constexpr char kFolded[] =
      "WITH firsts (arrival) AS MATERIALIZED (SELECT (SELECT arrival FROM runs "
      "WHERE eval_id = evals.id AND $0 ORDER BY arrival LIMIT 1) FROM evals) "
      "SELECT arrival FROM firsts WHERE $1 UNION ALL SELECT * FROM "
      "(SELECT arrival FROM runs WHERE eval_id IS NULL AND $0 AND $1 ORDER BY arrival $2 LIMIT $3) "
      "ORDER BY 1 $2 LIMIT $3";
  const absl::string_view form = request.fold_evals() ? kFolded : kPlain;
  Query query(db, absl::Substitute(form, filter, range, order, count).c_str());
  int index = 0;
  for (const std::string& text : texts) query.bind(++index, text);
  std::vector<int64_t> arrivals;
  while (query.executeStep()) arrivals.push_back(query.getColumn(0).getInt64());
  return arrivals;
}

}  // namespace

std::string WordsOf(const v1::Run& run) {
  const v1::Source& source = run.source();
  return absl::AsciiStrToLower(
      absl::StrJoin({run.id(), run.upload_name(), source.fixture_id(), source.local_path(),
                     source.git().url(), run.patch_name(), run.check().base(), run.check().head(),
                     run.evaluation().task_id(), run.evaluation().eval_name()},
                    " "));
}

std::vector<std::string> SearchTerms(const std::string& search) {
  std::vector<std::string> terms =
      absl::StrSplit(absl::AsciiStrToLower(search), absl::ByAnyChar(" \t\r\n"), absl::SkipEmpty());
  if (terms.size() > kMaxTerms) terms.resize(kMaxTerms);
  return terms;
}

std::vector<int64_t> RunsFrom(SQLite::Database& db, const v1::ListRunsRequest& request,
                              int64_t first, int count) {
  return Matching(db, request, absl::StrCat("arrival <= ", first), "DESC", count);
}

std::vector<int64_t> RunsAfter(SQLite::Database& db, const v1::ListRunsRequest& request,
                               int64_t first, int count) {
  return Matching(db, request, absl::StrCat("arrival > ", first), "ASC", count);
}

}  // namespace fixrunner::orchestrator::rows
