#include "web-gateway/operations_client.h"

#include "fixrunner/v1/operations.grpc.pb.h"
#include "web-gateway/calls.h"

namespace fixrunner {

using Stub = v1::Operations::Stub;

absl::StatusOr<v1::Readiness> OperationsClient::GetReadiness() {
  return Unary(connection_, &Stub::GetReadiness, v1::GetReadinessRequest(), kReadTimeout);
}

absl::StatusOr<v1::Metrics> OperationsClient::GetMetrics() {
  return Unary(connection_, &Stub::GetMetrics, v1::GetMetricsRequest(), kReadTimeout);
}

}  // namespace fixrunner
