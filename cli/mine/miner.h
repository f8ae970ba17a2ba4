#pragma once

#include <unistd.h>

#include <condition_variable>
#include <mutex>
#include <stop_token>

#include "cli/mine/examiner.h"
#include "cli/mine/findings.h"
#include "cli/mine/mined_folder.h"
#include "cli/view/status_line.h"

namespace fixrunner::cli {

// The commits to look at.
struct Walk {
  Walk(const History& history, absl::Time since);

  // In the history, newest first.
  std::vector<size_t> places;
  // Why there are no more.
  Ending ending;
};

// Checks commits and tries their rows in turn, until the suite has enough. No commit is checked
// that would not be with one job, so the tasks are the newest however many there are.
class Miner {
 public:
  // They must outlive the Miner.
  struct Parts {
    const MineOptions& options;
    const History& history;
    const Walk& walk;
    const Examiner& examiner;
    MinedFolder& folder;
    Client& client;
    const Settings& settings;
    StatusLine& status;
  };

  // `flags` is as in Outcome.
  Miner(Parts parts, std::string flags, std::stop_token stop)
      : parts_(parts), flags_(std::move(flags)), stop_(std::move(stop)) {}

  absl::StatusOr<Findings> Mine();

 private:
  absl::Status Dig();
  // Until `goal` rows are in the suite or pending.
  void CheckCommits(size_t goal);
  absl::StatusOr<Examination> Examine(size_t place);
  // These four need mutex_, while there are several threads.
  bool IsSettled(const std::string& commit) const;
  absl::Status Record(Examination examination);
  size_t RowsSoFar() const;
  bool CanGoOn() const;

  const Parts parts_;
  const std::string flags_;
  const std::stop_token stop_;
  const Style style_ = Style::Of(STDERR_FILENO);

  std::mutex mutex_;
  std::condition_variable changed_;
  // Guarded by mutex_, as the folder is.
  size_t next_ = 0;
  size_t under_way_ = 0;
  int failures_in_a_row_ = 0;
  absl::Status fault_;
};

// What a dry run finds.
absl::StatusOr<Findings> Survey(const Examiner& examiner, const Walk& walk, int tasks,
                                StatusLine& status, const std::stop_token& stop);

}  // namespace fixrunner::cli
