#pragma once

#include "rpc/grpc_support.h"

namespace fixrunner {

// Adds the standard health service, which speaks for the others. A server that answers at all is
// serving.
void AddHealthService(GrpcServices& services);

}  // namespace fixrunner
