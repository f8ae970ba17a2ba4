#pragma once

#include <grpcpp/server_context.h>

#include <functional>

#include "common/status.h"
#include "rpc/grpc_support.h"

namespace fixrunner {

// Answers a call with `handler` if it carries the token.
inline grpc::Status ServeWithToken(const grpc::ServerContext& context, absl::string_view token,
                                   const std::function<absl::Status()>& handler) {
  const absl::Status admitted = CheckToken(context, token);
  return ToGrpc(admitted.ok() ? handler() : admitted);
}

inline absl::Status CheckConnected(const grpc::ServerContext& context) {
  return context.IsCancelled() ? absl::CancelledError("the call was cancelled") : absl::OkStatus();
}

template <typename Response>
absl::Status Fill(Response* response, absl::StatusOr<Response> result) {
  ASSIGN_OR_RETURN(*response, std::move(result));
  return absl::OkStatus();
}

}  // namespace fixrunner
