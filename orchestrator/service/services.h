#pragma once

#include "orchestrator/intake/policy.h"
#include "orchestrator/service/backend.h"
#include "rpc/grpc_support.h"

namespace fixrunner::orchestrator {

// What a listener serves, each in the file of its name.
GrpcServices::value_type MakeOrchestratorService(const Backend& backend, const Policy& policy);
GrpcServices::value_type MakeChatService(const Backend& backend, const Policy& policy);
GrpcServices::value_type MakeEvaluationsService(const Backend& backend, const Policy& policy);
GrpcServices::value_type MakeProjectsService(const Backend& backend, const Policy& policy);
GrpcServices::value_type MakeOperationsService(const Backend& backend, const Policy& policy);

}  // namespace fixrunner::orchestrator
