#pragma once

#include <atomic>
#include <chrono>
#include <memory>
#include <mutex>
#include <optional>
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
  // Its number among its engine's offers.
  int number = 0;
  // The attempt whose failure it answers.
  int prompted_by = 0;
  // It has an issue's tests, and no fix.
  bool reproduces = false;
};

// Writes the story of one run, or of one of its candidates, to the store. Safe to use from any
// thread.
class Journal {
 public:
  Journal(RunStore& store, std::string run_id) : store_(store), run_id_(std::move(run_id)) {}

  // For one of the engines that work side by side, from 1. It marks all that it writes as theirs.
  Journal OfCandidate(int number) const;
  // 0 in the run's own journal.
  int candidate() const { return candidate_; }
  // The number that an offer has in the store. 0 stays 0.
  int StoredNumberOf(int offer) const {
    return offer == 0 ? 0 : candidate_ * kOffersPerCandidate + offer;
  }
  // Sets in the candidate's result what is set in `part`.
  absl::Status AddToResult(const v1::CandidateResult& part);

  // The last offer of this kind from before a restart, if there is one.
  absl::StatusOr<std::optional<Offer>> RecoverOffer(bool reproduces = false);
  // Whether the run had used more before a restart than the offers that were recovered account for.
  bool HasLostSomeOf(const v1::Usage& spent) const;
  // The part of a stored offer that was judged. Empty if there is no such offer.
  absl::StatusOr<Proposal> FindJudged(int offer);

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
  absl::Status Record(v1::TranscriptEntry entry);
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
  // What all the journals of a run have in common.
  struct Shared {
    std::atomic<int> last_number = 0;
    std::mutex mutex;
    // What engines had used by the last offer that was recovered, and what they have used since the
    // run last began. Guarded by mutex.
    v1::Usage recovered;
    v1::Usage fresh;
  };

  v1::Usage UsefulUsage() const;
  absl::Status Save(const v1::Attempt& attempt) { return store_.PutAttempt(run_id_, attempt); }
  absl::Status AddNewOutput(CommandLog& log, int attempt_number);

  RunStore& store_;
  const std::string run_id_;
  int candidate_ = 0;
  const std::shared_ptr<Shared> shared_ = std::make_shared<Shared>();
};

}  // namespace fixrunner::orchestrator
