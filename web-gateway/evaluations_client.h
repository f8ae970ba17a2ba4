#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "fixrunner/v1/evaluation.pb.h"
#include "web-gateway/connection.h"

namespace fixrunner::gateway {

// The calls of evaluation.proto, with its errors. Safe to call from any thread.
class EvaluationsClient {
 public:
  explicit EvaluationsClient(Connection& connection) : connection_(connection) {}

  absl::StatusOr<v1::Eval> Start(const v1::StartEvalRequest& request);
  absl::StatusOr<v1::Eval> Get(const std::string& id);
  absl::StatusOr<v1::ListEvalsResponse> List(const v1::ListEvalsRequest& request);
  absl::StatusOr<v1::EvalComparison> Compare(const std::string& a, const std::string& b);
  absl::StatusOr<v1::Eval> Cancel(const std::string& id);
  absl::StatusOr<v1::Eval> Resume(const std::string& id);

 private:
  Connection& connection_;
};

}  // namespace fixrunner::gateway
