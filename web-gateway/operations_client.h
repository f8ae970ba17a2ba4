#pragma once

#include "absl/status/statusor.h"
#include "fixrunner/v1/operations.pb.h"
#include "web-gateway/connection.h"

namespace fixrunner::gateway {

// The calls of Operations, with the errors of operations.proto. Safe to call from any thread.
class OperationsClient {
 public:
  explicit OperationsClient(Connection& connection) : connection_(connection) {}

  absl::StatusOr<v1::Readiness> GetReadiness();
  absl::StatusOr<v1::Metrics> GetMetrics();

 private:
  Connection& connection_;
};

}  // namespace fixrunner::gateway
