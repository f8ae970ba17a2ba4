#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "orchestrator/executors/endpoint.h"

namespace fixrunner::orchestrator {

// An endpoint for each address behind a list of targets, as DNS names gain and lose them. One that
// is dropped lives on for whoever holds it. Thread-safe.
class Discovery {
 public:
  // A target is `unix:PATH` or `HOST:PORT`. `on_change` is called from other threads.
  Discovery(std::vector<std::string> targets, ExecutorAccess access,
            std::function<void()> on_change);

  std::vector<std::shared_ptr<const Endpoint>> endpoints() const;

 private:
  using Endpoints = std::map<std::string, std::shared_ptr<const Endpoint>>;

  void Refresh(const std::string& target);

  const ExecutorAccess access_;
  const std::function<void()> on_change_;

  mutable std::mutex mutex_;
  std::map<std::string, Endpoints> by_target_;  // Guarded by mutex_.

  std::jthread resolver_;
};

}  // namespace fixrunner::orchestrator
