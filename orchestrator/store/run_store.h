#pragma once

#include <array>
#include <chrono>
#include <condition_variable>
#include <filesystem>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "fixrunner/stored/task.pb.h"
#include "fixrunner/v1/orchestrator.pb.h"

namespace fixrunner::orchestrator {

class Database;
struct TriedChange;

using stored::Candidate;
using stored::Task;

// A stored candidate is one offer of an engine. Where engines work side by side, the offers of
// each are numbered on from its own number times this.
inline constexpr int kOffersPerCandidate = 100;

// An entry of the queue.
struct Job {
  // Without attempts. Its evaluation, if it has one, is the job's owner.
  v1::Run run;
  Task task;
};

// Makes a StartRun call repeatable.
struct Idempotency {
  // Empty: the call is not.
  std::string key;
  std::string request_digest;
};

// How a run ended.
struct Conclusion {
  v1::Verdict verdict = v1::VERDICT_UNSPECIFIED;
  std::string message;
  std::optional<v1::Evidence> evidence;
  // The number of the candidate that all this is about, or 0.
  int candidate = 0;
  // VERDICT_UNPROVEN fails the run.
  bool needs_proof = false;
  // Set for a candidate of a SWE-bench row.
  std::shared_ptr<const TriedChange> tried;
};

struct StoredCandidate {
  Candidate candidate;
  // What was judged of it: the diff, and one chunk for each changed file.
  v1::ReadChangeResponse change;
};

struct Upload {
  std::string id;
  std::string name;
  std::string tree_id;
  // For its runs. It says what was left out.
  std::string warning;
  // The folders that wrapped all of a zip's files, and are not in the tree, as in `a/b/`.
  std::string wrapper;
};

struct EventPage {
  std::vector<v1::RunEvent> events;
  // The run has ended, and no event comes after these.
  bool is_last = false;
};

bool HasEnded(v1::RunStatus status);

// The queue and the history. Each write commits together with the event that tells of it. Safe to
// use from any thread. A call that names a run gives NOT_FOUND if there is none.
class RunStore {
 public:
  // FAILED_PRECONDITION: the file cannot be used, and the message says why.
  static absl::StatusOr<std::unique_ptr<RunStore>> Open(const std::filesystem::path& path);
  ~RunStore();

  Database& database() { return *database_; }
  // `observer` gets each run that ends from now on. Call before the store is shared.
  void OnFinish(std::function<void(const v1::Run&)> observer) { on_finish_ = std::move(observer); }

  // The life of a run (run_store.cc).

  // Queues it, durably, and fills in its run from its task. Gives the run's id, or that of the run
  // which has the same key.
  // ALREADY_EXISTS: the key was used for another request. BusyError: `max_queued` are waiting.
  absl::StatusOr<std::string> Enqueue(const Job& job, const Idempotency& idempotency,
                                      std::optional<int64_t> max_queued = std::nullopt);
  // The run that has this key, if any. Fails as Enqueue does.
  absl::StatusOr<std::optional<std::string>> FindRepeated(const Idempotency& idempotency);
  // Marks the longest-waiting run of these owners as running. "" stands for the runs that have no
  // owner, and they go first.
  absl::StatusOr<std::optional<Job>> ClaimNext(const std::vector<std::string>& owners = {""});
  // Makes `reason` the message of these owners' queued runs until they are claimed, and gives their
  // ids.
  absl::StatusOr<std::vector<std::string>> ExplainWait(const std::vector<std::string>& owners,
                                                       const std::string& reason);
  // Puts it back in the queue, in its old place. Its attempts are dropped, and its candidates stay.
  absl::Status Requeue(const std::string& id, absl::string_view reason, bool counts_as_restart);
  // Ends it, durably. An attempt that is still running becomes an error. A run ends only once:
  // later calls do nothing.
  absl::Status Finish(const std::string& id, const Conclusion& conclusion);

  // Adds the attempt, or replaces the one with its number.
  absl::Status PutAttempt(const std::string& id, const v1::Attempt& attempt);
  absl::Status PutTests(const std::string& id, int attempt, const v1::ListTestsResponse& tests);
  // Adds the candidate, or replaces the one with its number. Its change is the run's until another
  // is put, or the run ends with a verdict on something else. `patch` goes into the attempt that
  // prompted it, unless several engines share that.
  absl::Status PutCandidate(const std::string& id, const StoredCandidate& stored, int prompted_by,
                            const v1::PatchSummary& patch);
  // Leaves its change as it is.
  absl::Status UpdateCandidate(const std::string& id, const Candidate& candidate);
  absl::Status AddOutput(const std::string& id, const v1::RunEvent::Output& output);
  // Tells of what a running run does outside any attempt, in a status event.
  absl::Status AddActivity(const std::string& id, absl::string_view activity);
  // Also adds its usage to the run's.
  absl::Status AddTranscriptEntry(const std::string& id, const v1::TranscriptEntry& entry);
  // For the fields that no event tells of: isolation, warnings and the kept workspace.
  absl::Status Amend(const std::string& id, const std::function<void(v1::Run&)>& edit);

  // Reading (run_queries.cc).

  // INVALID_ARGUMENT: several ids have this prefix.
  absl::StatusOr<std::string> CompleteId(const std::string& prefix);
  absl::StatusOr<v1::Run> GetRun(const std::string& id, bool brief);
  absl::StatusOr<Job> GetJob(const std::string& id);
  absl::StatusOr<v1::RunSummary> GetSummary(const std::string& id);
  absl::StatusOr<v1::ListRunsResponse> ListRuns(const v1::ListRunsRequest& request);
  absl::StatusOr<std::vector<std::string>> RunningIds();
  absl::StatusOr<v1::ListTestsResponse> GetTests(const std::string& id, int attempt);
  // The run's change, whole. FAILED_PRECONDITION: there is none.
  absl::StatusOr<v1::ReadChangeResponse> GetChange(const std::string& id);
  absl::StatusOr<std::optional<StoredCandidate>> GetLastCandidate(
      const std::string& id, const std::function<bool(const Candidate&)>& is_wanted = {});
  // The next events after number `after`. If there are none yet, waits up to `timeout`, and again
  // for as long as `keep_waiting` says so.
  absl::StatusOr<EventPage> ReadEvents(const std::string& id, int64_t after,
                                       std::chrono::milliseconds timeout,
                                       const std::function<bool()>& keep_waiting = {});
  // Those that ClaimNext could give.
  absl::StatusOr<int64_t> CountQueued(const std::vector<std::string>& owners);

  // Test results for later runs to use (test_records.cc). Only the latest are kept, and they go
  // with the run that made them, or after a day.

  absl::Status PutTestRecord(const std::string& id, const std::string& key,
                             const stored::TestRecord& record);
  absl::StatusOr<std::optional<stored::TestRecord>> FindTestRecord(const std::string& key);

  // Uploads and clearing out (retention.cc).

  absl::Status AddUpload(const Upload& upload);
  absl::StatusOr<Upload> GetUpload(const std::string& id);
  // An unknown id is no error.
  absl::Status DeleteUpload(const std::string& id);
  // FAILED_PRECONDITION: it has not ended.
  absl::Status DeleteRun(const std::string& id);
  // Deletes the uploads made, the runs ended and the evaluations stopped by then, and counts the
  // first two. An evaluation's runs and uploads stay for as long as it does.
  absl::StatusOr<v1::CollectGarbageResponse> DeleteUpTo(absl::Time cutoff);
  // The trees of uploads, and of runs that have not ended.
  absl::StatusOr<std::vector<std::string>> TreesInUse();

 private:
  explicit RunStore(std::unique_ptr<Database> database);
  // Runs share these by the hash of their ids, so that an event wakes few readers but its own.
  struct EventSignal {
    std::mutex mutex;
    std::condition_variable raised;
    int64_t count = 0;  // Guarded by mutex.
  };

  EventSignal& SignalOf(const std::string& id) {
    return signals_[std::hash<std::string>()(id) % signals_.size()];
  }
  // Wakes the readers of the run's events.
  void Announce(const std::string& id);
  // Database::Write, and then Announce.
  template <typename Work>
  absl::Status WriteEvent(const std::string& id, const Work& work);

  const std::unique_ptr<Database> database_;
  std::function<void(const v1::Run&)> on_finish_;
  std::array<EventSignal, 256> signals_;
};

}  // namespace fixrunner::orchestrator
