#pragma once

#include <memory>
#include <string>

#include "orchestrator/executors/executor.h"
#include "rpc/grpc_support.h"

namespace fixrunner::orchestrator {

std::unique_ptr<Executor> MakeExecutor(const std::string& address,
                                       std::shared_ptr<grpc::Channel> channel,
                                       const std::string& token);

}  // namespace fixrunner::orchestrator
