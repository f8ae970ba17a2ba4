#include "web-gateway/operations_client.h"

#include "fixrunner/v1/operations.grpc.pb.h"
#include "web-gateway/calls.h"

namespace fixrunner::gateway {

using OperationsStub = v1::Operations::Stub;

absl::StatusOr<v1::Readiness> OperationsClient::GetReadiness() {
  return Unary(connection_, &OperationsStub::GetReadiness, v1::GetReadinessRequest(), kReadTimeout);
}

absl::StatusOr<v1::Metrics> OperationsClient::GetMetrics() {
  return Unary(connection_, &OperationsStub::GetMetrics, v1::GetMetricsRequest(), kReadTimeout);
}

}  // namespace fixrunner::gateway
