#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "fixrunner/v1/evaluation.pb.h"

namespace fixrunner::orchestrator {

class Database;

struct StoredEval {
  // With the statistics that it had when it was last saved.
  v1::Eval eval;
  // It came by the owner socket, so its runs are free of the public listener's limits.
  bool by_owner = false;
  // It is the owner's, but a network client resumed it last.
  bool restricted = false;
};

// Which of an evaluation's results to read, as in GetEvalRequest.
struct ResultRange {
  int offset = 0;
  int limit = 0;
  std::optional<int64_t> since;
};

// One sample of a task. Sample 0 is its check.
struct SampleKey {
  std::string eval_id;
  int position = 0;
  int sample = 0;
};

// Evaluations, their tasks and their results. Safe to use from any thread. A call that names an
// evaluation gives NOT_FOUND if there is none.
class EvalStore {
 public:
  explicit EvalStore(Database& database) : database_(database) {}

  // These two are durable.
  absl::Status Add(const StoredEval& stored, const std::vector<v1::EvalTask>& tasks);
  absl::Status Save(const StoredEval& stored);

  // INVALID_ARGUMENT: several ids have this prefix.
  absl::StatusOr<std::string> CompleteId(const std::string& prefix);
  absl::StatusOr<StoredEval> GetSummary(const std::string& id);
  // The results fill in its tasks, less their `tests`, or its changes.
  absl::StatusOr<StoredEval> Get(const std::string& id, const ResultRange& range = {});
  absl::StatusOr<v1::ListEvalsResponse> List(const v1::ListEvalsRequest& request);
  absl::StatusOr<std::vector<std::string>> RunningIds();

  absl::StatusOr<v1::EvalTask> GetTask(const std::string& id, int position);
  absl::Status PutResult(const SampleKey& key, const v1::SampleResult& result);

 private:
  Database& database_;
};

}  // namespace fixrunner::orchestrator
