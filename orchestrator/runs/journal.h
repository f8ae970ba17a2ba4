#pragma once

#include <chrono>
#include <string>

#include "common/status.h"
#include "orchestrator/store/run_store.h"
#include "orchestrator/trees/tree.h"
#include "orchestrator/workspaces/step.h"

namespace fixrunner::orchestrator {

// Writes the story of one run to the store. For the run's own thread.
class Journal {
 public:
  Journal(RunStore& store, std::string run_id) : store_(store), run_id_(std::move(run_id)) {}

  // Stores a running attempt with the next number.
  absl::StatusOr<v1::Attempt> Begin(v1::Phase phase);
  absl::Status Save(const v1::Attempt& attempt) { return store_.PutAttempt(run_id_, attempt); }
  absl::Status AddCheck(v1::Attempt& attempt, v1::Check::Kind kind, v1::CommandResult command,
                        int round = 0);
  // Also counts them in the attempt, which the caller saves.
  absl::Status AddTests(v1::Attempt& attempt, const std::vector<v1::TestResult>& tests);
  // Stores the change that the attempt's failure prompted.
  absl::Status AddPatch(v1::Attempt& attempt, const std::string& summary, const Tree& source,
                        const Change& change);
  absl::Status Record(const v1::TranscriptEntry& entry) {
    return store_.AddTranscriptEntry(run_id_, entry);
  }
  // What the recorded entries have used, those before a restart included.
  absl::StatusOr<v1::Usage> Spent();
  // Each text is stored once.
  absl::Status Warn(const std::string& warning);

  // Waits for the step, and stores its output as the attempt's while it comes.
  template <typename Result>
  absl::StatusOr<Result> Follow(Step<Result>& step, const v1::Attempt& attempt) {
    for (bool ended = false; !ended;) {
      ended = step.EndsWithin(std::chrono::milliseconds(100));
      RETURN_IF_ERROR(AddNewOutput(step.log(), attempt.number()));
    }
    return step.Take();
  }

 private:
  absl::Status AddNewOutput(CommandLog& log, int attempt_number);

  RunStore& store_;
  const std::string run_id_;
  int last_number_ = 0;
};

}  // namespace fixrunner::orchestrator
