#include "web-gateway/calls.h"

namespace fixrunner::gateway {

void Connection::CancelAll() {
  const std::lock_guard lock(mutex_);
  cancelled_ = true;
  for (grpc::ClientContext* call : calls_) call->TryCancel();
}

Call::Call(Connection& connection, absl::Duration timeout) : connection_(connection) {
  AddToken(context_, connection.token_);
  context_.set_deadline(absl::ToChronoTime(absl::Now() + timeout));
  const std::lock_guard lock(connection.mutex_);
  connection.calls_.insert(&context_);
  if (connection.cancelled_) context_.TryCancel();
}

Call::~Call() {
  const std::lock_guard lock(connection_.mutex_);
  connection_.calls_.erase(&context_);
}

absl::Status Explain(const grpc::Status& result) {
  const absl::Status status = FromGrpc(result);
  if (absl::IsUnauthenticated(status)) {
    return absl::InternalError("the gateway's ACCESS_TOKEN is not the orchestrator's");
  }
  if (absl::IsUnavailable(status) || absl::IsDeadlineExceeded(status) ||
      absl::IsCancelled(status)) {
    return WithContext(status, "the orchestrator could not answer");
  }
  return status;
}

}  // namespace fixrunner::gateway
