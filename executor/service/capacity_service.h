#pragma once

#include "absl/synchronization/notification.h"
#include "common/settings.h"
#include "executor/backend/backend.h"
#include "rpc/grpc_support.h"

namespace fixrunner::executor {

// An executor's two steps to its end, in order.
struct Shutdown {
  absl::Notification draining;
  absl::Notification stopping;
};

// Serves Capacity, of operations.proto. The arguments must outlive it.
GrpcServices::value_type MakeCapacityService(const Settings& settings, Backend& backend,
                                             Shutdown& shutdown);

}  // namespace fixrunner::executor
