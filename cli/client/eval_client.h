#pragma once

#include <functional>
#include <string>
#include <vector>

#include "cli/client/client.h"
#include "fixrunner/v1/evaluation.pb.h"

namespace fixrunner::cli {

// The calls of evaluation.proto. They fail as Client's do. Safe to call from any thread.
class EvalClient {
 public:
  explicit EvalClient(Client& client) : connection_(client.connection()) {}

  // The tasks' uploads go if it is refused.
  absl::StatusOr<v1::Eval> Start(const v1::EvalPlan& plan, std::vector<v1::EvalTask> tasks);
  // Shows its summary a few times a second, until it is not running. It resumes after lost contact,
  // and gives up when that has failed for some seconds.
  absl::Status Follow(const std::string& id, const std::function<void(const v1::Eval&)>& show);
  absl::StatusOr<v1::Eval> Get(const std::string& id, v1::GetEvalRequest::Detail detail);
  absl::StatusOr<v1::ListEvalsResponse> List(int limit);
  absl::StatusOr<v1::EvalComparison> Compare(const std::string& a, const std::string& b);
  absl::StatusOr<v1::Eval> Cancel(const std::string& id);
  absl::StatusOr<v1::Eval> Resume(const std::string& id);

 private:
  Connection& connection_;
};

}  // namespace fixrunner::cli
