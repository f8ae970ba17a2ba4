#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "fixrunner/v1/evaluation.pb.h"

namespace fixrunner::orchestrator {

class Database;

struct StoredEval {
  // Without tasks, and with the statistics that it had when it was last saved.
  v1::Eval eval;
  // It came by the owner socket, so its runs are free of the public listener's limits.
  bool by_owner = false;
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
  absl::Status Save(const v1::Eval& eval);

  // INVALID_ARGUMENT: several ids have this prefix.
  absl::StatusOr<std::string> CompleteId(const std::string& prefix);
  // The results fill in its tasks, less their `tests`.
  absl::StatusOr<StoredEval> Get(const std::string& id, bool with_results);
  absl::StatusOr<v1::ListEvalsResponse> List(const v1::ListEvalsRequest& request);
  absl::StatusOr<std::vector<std::string>> RunningIds();

  absl::StatusOr<v1::EvalTask> GetTask(const std::string& id, int position);
  absl::Status PutResult(const SampleKey& key, const v1::SampleResult& result);

 private:
  Database& database_;
};

}  // namespace fixrunner::orchestrator
