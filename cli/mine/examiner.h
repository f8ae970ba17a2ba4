#pragma once

#include <optional>
#include <stop_token>

#include "cli/commands/options.h"
#include "cli/mine/history.h"
#include "cli/mine/row.h"

namespace fixrunner::cli {

struct Examination {
  Outcome outcome;
  // Set unless it was dropped with no run.
  std::optional<Prospect> prospect;
  // Null unless it is pending.
  Row row;
};

// Takes single commits as far as their check. Safe to use from any thread. Its arguments must
// outlive it. An error is no finding about the commit.
class Examiner {
 public:
  // `flags` is a check's request, with what the flags say.
  Examiner(const MineOptions& options, const v1::RunRequest& flags, const History& history,
           Client& client)
      : options_(options), flags_(flags), history_(history), client_(client) {}

  // All that needs no run, for the commit at this place in the history.
  absl::StatusOr<Examination> Screen(size_t index) const;
  // For one that has a prospect. CANCELLED: it was stopped, or its run was cancelled.
  absl::Status Check(size_t index, Examination& examination, const std::stop_token& stop) const;

 private:
  v1::RunRequest RequestFor(const Commit& commit) const;
  absl::string_view ReasonToPassOver(const Prospect& prospect) const;
  absl::Status ShareInstall(size_t index, Prospect& prospect) const;
  absl::StatusOr<v1::Run> RunCheck(const v1::RunRequest& request,
                                   const std::stop_token& stop) const;

  const MineOptions& options_;
  const v1::RunRequest& flags_;
  const History& history_;
  Client& client_;
};

}  // namespace fixrunner::cli
