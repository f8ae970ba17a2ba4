#pragma once

#include "absl/status/statusor.h"
#include "common/settings.h"
#include "executor/backend/backend.h"
#include "rpc/grpc_support.h"

namespace fixrunner::executor {

// Serves interpreter.proto. The settings and the backend must outlive it.
// INVALID_ARGUMENT: a setting of the interpreters is malformed.
absl::StatusOr<GrpcServices::value_type> MakeInterpreterService(const Settings& settings,
                                                                Backend& backend);

}  // namespace fixrunner::executor
