#include "cli/mine/miner.h"

#include <algorithm>
#include <thread>

#include "absl/strings/str_cat.h"
#include "cli/mine/trial.h"
#include "common/text.h"

namespace fixrunner::cli {
namespace {

// Each trial is an evaluation, which should neither crowd the list nor keep the suite empty for
// long.
constexpr size_t kRowsInTrial = 10;
// A registry that is down would otherwise cost the whole history.
constexpr int kMostFailuresInARow = 10;

}  // namespace

Walk::Walk(const History& history, absl::Time since)
    : ending(history.is_shallow() ? Ending::kShallow : Ending::kHistory) {
  const std::vector<Commit>& commits = history.commits();
  // Dates need not be in order.
  for (size_t place = 0; place < commits.size(); ++place) {
    if (commits[place].time < since) {
      ending = Ending::kSince;
    } else if (!commits[place].parent.empty()) {
      places.push_back(place);
    }
  }
}

absl::StatusOr<Findings> Miner::Mine() {
  const absl::Status dug = Dig();
  if (!dug.ok() && !absl::IsCancelled(dug) && !stop_.stop_requested()) return dug;
  const MinedFolder& folder = parts_.folder;
  Findings findings{.suite = folder.suite_file(), .rows = folder.rows()};
  for (size_t i = 0; i < parts_.walk.places.size(); ++i) {
    const std::string& commit = parts_.history.commits()[parts_.walk.places[i]].id;
    const Outcome* outcome = folder.Find(commit);
    if (outcome != nullptr && (i < next_ || IsSettled(commit) || outcome->flags == flags_)) {
      findings.outcomes.push_back(*outcome);
    }
  }
  if (std::ssize(findings.rows) < parts_.options.tasks) {
    findings.ending = !dug.ok()                                   ? Ending::kStopped
                      : failures_in_a_row_ >= kMostFailuresInARow ? Ending::kFailures
                                                                  : parts_.walk.ending;
  }
  return findings;
}

absl::Status Miner::Dig() {
  MinedFolder& folder = parts_.folder;
  const auto wanted = static_cast<size_t>(parts_.options.tasks);
  while (!stop_.stop_requested()) {
    // A trial that was begun has no room for more rows.
    if (folder.trial().empty()) {
      const size_t goal = std::min(wanted, folder.rows().size() + kRowsInTrial);
      std::vector<std::jthread> jobs;
      for (int job = 0; job < parts_.options.jobs; ++job) {
        jobs.emplace_back([&] { CheckCommits(goal); });
      }
      jobs.clear();
      RETURN_IF_ERROR(fault_);
      if (stop_.stop_requested()) break;
      if (folder.pending().empty()) return absl::OkStatus();
    }
    parts_.status.Print(absl::StrCat("Trying ", Counted(std::ssize(folder.pending()), "task"),
                                     " as `eval --engine reference` will.\n"));
    ASSIGN_OR_RETURN(
        const std::vector<Outcome> tried,
        TryPending(folder, parts_.options, parts_.client, parts_.settings, parts_.status, stop_));
    for (const Outcome& outcome : tried) {
      if (outcome.state != kKept) parts_.status.Print(OutcomeLine(outcome, style_));
    }
  }
  return absl::CancelledError();
}

size_t Miner::RowsSoFar() const {
  return parts_.folder.rows().size() + parts_.folder.pending().size();
}

bool Miner::CanGoOn() const {
  return fault_.ok() && !stop_.stop_requested() && next_ < parts_.walk.places.size() &&
         failures_in_a_row_ < kMostFailuresInARow;
}

bool Miner::IsSettled(const std::string& commit) const {
  const Outcome* outcome = parts_.folder.Find(commit);
  if (outcome == nullptr) return false;
  if (outcome->state == kPending) {
    return std::ranges::any_of(parts_.folder.pending(),
                               [&](const Row& row) { return TextIn(row, "commit") == commit; });
  }
  const Reason* reason = outcome->reason();
  if (reason == nullptr) return true;
  return outcome->flags == flags_ &&
         (reason->lasting == Lasting::kUntilFlagsChange ||
          (reason->lasting == Lasting::kUntilRetry && !parts_.options.retry));
}

void Miner::CheckCommits(size_t goal) {
  std::unique_lock lock(mutex_);
  while (true) {
    changed_.wait(lock, [&] { return under_way_ == 0 || RowsSoFar() + under_way_ < goal; });
    if (RowsSoFar() >= goal || !CanGoOn()) return;
    const size_t place = parts_.walk.places[next_++];
    if (IsSettled(parts_.history.commits()[place].id)) continue;
    ++under_way_;
    parts_.status.Show(absl::StrCat(RowsSoFar(), " of ", parts_.options.tasks, " tasks, commit ",
                                    next_, " of ", parts_.walk.places.size()));
    lock.unlock();
    absl::StatusOr<Examination> examination = Examine(place);
    lock.lock();
    fault_.Update(examination.ok() ? Record(*std::move(examination)) : examination.status());
    --under_way_;
    changed_.notify_all();
  }
}

absl::StatusOr<Examination> Miner::Examine(size_t place) {
  ASSIGN_OR_RETURN(Examination examination, parts_.examiner.Screen(place));
  if (examination.prospect) RETURN_IF_ERROR(parts_.examiner.Check(place, examination, stop_));
  return examination;
}

absl::Status Miner::Record(Examination examination) {
  Outcome& outcome = examination.outcome;
  outcome.flags = flags_;
  RETURN_IF_ERROR(examination.row.is_null()
                      ? parts_.folder.Record(outcome)
                      : parts_.folder.AddPending(outcome, std::move(examination.row),
                                                 examination.prospect->draft));
  if (outcome.runs.empty()) return absl::OkStatus();
  const bool failed = outcome.state == "install_failed" || outcome.state == "infra_error";
  failures_in_a_row_ = failed ? failures_in_a_row_ + 1 : 0;
  parts_.status.Print(OutcomeLine(outcome, style_));
  return absl::OkStatus();
}

absl::StatusOr<Findings> Survey(const Examiner& examiner, const Walk& walk, int tasks,
                                StatusLine& status, const std::stop_token& stop) {
  Findings findings;
  for (const size_t place : walk.places) {
    if (std::ssize(findings.rows) == tasks || stop.stop_requested()) break;
    status.Show(absl::StrCat("commit ", findings.outcomes.size() + 1, " of ", walk.places.size()));
    ASSIGN_OR_RETURN(Examination found, examiner.Screen(place));
    if (const std::optional<Prospect>& prospect = found.prospect) {
      found.outcome.state = "unchecked";
      findings.rows.push_back({{"id", prospect->id},
                               {"commit", found.outcome.commit},
                               {"instruction", prospect->instruction},
                               {"fixLines", prospect->draft.fix_lines()},
                               {"marks", MarksOf(*prospect)}});
    }
    findings.outcomes.push_back(std::move(found.outcome));
  }
  if (std::ssize(findings.rows) < tasks) {
    findings.ending = stop.stop_requested() ? Ending::kStopped : walk.ending;
  }
  return findings;
}

}  // namespace fixrunner::cli
