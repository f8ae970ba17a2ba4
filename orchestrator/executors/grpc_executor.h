#pragma once

#include <memory>
#include <string>

#include "common/grpc_support.h"
#include "orchestrator/executors/executor.h"

namespace fixrunner {

std::unique_ptr<Executor> MakeExecutor(const std::string& address,
                                       std::shared_ptr<grpc::Channel> channel,
                                       const std::string& token);

}  // namespace fixrunner
