#pragma once

#include <atomic>
#include <chrono>
#include <mutex>
#include <string>

#include "common/status.h"
#include "orchestrator/engines/engine.h"
#include "orchestrator/runs/test_execution.h"
#include "orchestrator/store/run_store.h"
#include "orchestrator/workspaces/step.h"

namespace fixrunner::orchestrator {

// A proposal that is to be verified.
struct Offer {
  Proposal proposal;
  // Its number among the run's candidates.
  int number = 0;
  // The attempt whose failure it answers.
  int prompted_by = 0;
};

// Writes the story of one run to the store. Safe to use from any thread.
class Journal {
 public:
  Journal(RunStore& store, std::string run_id) : store_(store), run_id_(std::move(run_id)) {}

  // The last candidate from before a restart, if there is one. Call once, before Record.
  absl::StatusOr<std::optional<Offer>> RecoverOffer();
  // What the engine has used, less what a restart made worthless.
  v1::Usage UsefulUsage() const;

  // Stores a running attempt with the next number.
  absl::StatusOr<v1::Attempt> Begin(v1::Phase phase);
  // These four also store the attempt.
  absl::Status AddCheck(v1::Attempt& attempt, v1::Check::Kind kind, v1::CommandResult command,
                        int round = 0);
  absl::Status AddCheck(v1::Attempt& attempt, v1::Check::Kind kind, const TestOutcome& outcome,
                        int round = 0, const std::string& subject = "");
  absl::Status AddTests(v1::Attempt& attempt, const TestOutcome& outcome);
  // Gives `fault` back, and that makes the attempt an error.
  absl::Status End(v1::Attempt& attempt, bool passed, const absl::Status& fault = {});

  // `kept` is the part of its change to `source` that is judged.
  absl::StatusOr<Candidate> AddCandidate(const Offer& offer, const Tree& source,
                                         const Change& kept);
  absl::Status Conclude(Candidate candidate, const Conclusion& conclusion);
  absl::Status Record(const v1::TranscriptEntry& entry);
  // Tells of work that is no attempt's own command.
  absl::Status Announce(absl::string_view activity) {
    return store_.AddActivity(run_id_, activity);
  }
  // For later runs; see RunStore::PutTestRecord.
  absl::Status KeepTests(const std::string& key, const TestOutcome& outcome);
  absl::StatusOr<std::optional<TestOutcome>> FindTests(const std::string& key);
  // Each text is stored once.
  absl::Status Warn(const std::string& warning);

  // Waits for the step, and stores its output as the attempt's while it comes.
  template <typename Result>
  absl::Status Show(Step<Result>& step, const v1::Attempt& attempt) {
    for (bool ended = false; !ended;) {
      ended = step.EndsWithin(std::chrono::milliseconds(100));
      RETURN_IF_ERROR(AddNewOutput(step.log(), attempt.number()));
    }
    return absl::OkStatus();
  }
  // The same, and takes its result.
  template <typename Result>
  absl::StatusOr<Result> Follow(Step<Result>& step, const v1::Attempt& attempt) {
    RETURN_IF_ERROR(Show(step, attempt));
    return step.Take();
  }

 private:
  absl::Status Save(const v1::Attempt& attempt) { return store_.PutAttempt(run_id_, attempt); }
  absl::Status AddNewOutput(CommandLog& log, int attempt_number);

  RunStore& store_;
  const std::string run_id_;
  std::atomic<int> last_number_ = 0;
  mutable std::mutex mutex_;
  v1::Usage useful_;  // Guarded by mutex_.
};

}  // namespace fixrunner::orchestrator
