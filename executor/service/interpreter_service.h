#pragma once

#include "absl/status/statusor.h"
#include "common/grpc_support.h"
#include "common/settings.h"
#include "executor/backend/backend.h"

namespace fixrunner {

// Serves interpreter.proto. The settings and the backend must outlive it.
// INVALID_ARGUMENT: a setting of the interpreters is malformed.
absl::StatusOr<GrpcServices::value_type> MakeInterpreterService(const Settings& settings,
                                                                Backend& backend);

}  // namespace fixrunner
