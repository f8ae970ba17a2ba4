#pragma once

#include <memory>
#include <string>

#include "orchestrator/executors/executor.h"

namespace fixrunner {

// Connects when it is first used, and again whenever contact is lost.
std::unique_ptr<Executor> ConnectToExecutor(const std::string& address, const std::string& token);

}  // namespace fixrunner
