#pragma once

#include <filesystem>
#include <map>

#include "cli/mine/history.h"
#include "cli/mine/outcome.h"
#include "common/files.h"
#include "fixrunner/v1/project.pb.h"

namespace fixrunner::cli {

// The folder that `mine` writes, and all that it needs to go on after a kill at any point.
// suite.jsonl is only ever added to, so its owner may edit and delete rows. Not thread-safe.
class MinedFolder {
 public:
  // Makes it if need be, and locks it. `history` must outlive it.
  // FAILED_PRECONDITION: it holds something else, or another command is mining into it.
  static absl::StatusOr<MinedFolder> Open(const std::filesystem::path& folder,
                                          const History& history);

  const std::filesystem::path& path() const { return folder_; }
  std::filesystem::path suite_file() const { return folder_ / "suite.jsonl"; }
  // A suite of the rows that await their trial.
  std::filesystem::path pending_file() const { return folder_ / "pending.jsonl"; }
  const std::vector<Row>& rows() const { return rows_; }
  const std::vector<Row>& pending() const { return pending_; }
  // Null if the commit has not been looked at.
  const Outcome* Find(const std::string& commit) const;
  // The evaluation that was last begun on the pending rows. Empty if there is none.
  const std::string& trial() const { return trial_; }

  absl::Status Record(const Outcome& outcome);
  absl::Status AddPending(const Outcome& outcome, Row row, const v1::TaskDraft& draft);
  // Puts the sources of the pending rows into the suite's repository.
  absl::Status AddSources();
  absl::Status SetTrial(const std::string& eval_id);
  // Moves a pending row to the suite if the outcome is kKept, and else drops it.
  absl::Status Settle(const Outcome& outcome);
  // Writes the files of a row's source into an empty folder.
  absl::Status CheckOut(const std::string& ref, const std::filesystem::path& into) const;

 private:
  MinedFolder(std::filesystem::path folder, const History& history);
  absl::Status ReadLog();
  absl::Status Log(const nlohmann::json& entry);
  absl::Status WritePending() const;

  std::filesystem::path folder_;
  const History& history_;
  LocalRepository sources_;
  UniqueFd lock_;
  std::map<std::string, Outcome> outcomes_;
  std::vector<Row> rows_;
  std::vector<Row> pending_;
  std::string trial_;
};

// The text under a key of a row that its owner may have edited. Empty if there is none.
std::string TextIn(const Row& row, const char* key);

}  // namespace fixrunner::cli
