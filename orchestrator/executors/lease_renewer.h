#pragma once

#include <chrono>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <set>
#include <string>
#include <thread>

#include "fixrunner/v1/executor.pb.h"

namespace fixrunner::orchestrator {

// Renews the leases that it is given, three times in each one's duration. Thread-safe.
class LeaseRenewer {
 public:
  using Renew = std::function<void(const v1::RenewRequest&, std::stop_token)>;

  explicit LeaseRenewer(Renew renew);

  void Add(const v1::Lease& lease);
  void Remove(const std::string& id);

 private:
  void RenewUntil(std::stop_token stop);

  const Renew renew_;

  std::mutex mutex_;
  std::condition_variable_any period_changed_;
  std::set<std::string> ids_;                                 // Guarded by mutex_.
  std::chrono::milliseconds period_ = std::chrono::hours(1);  // Guarded by mutex_.

  std::jthread thread_;
};

}  // namespace fixrunner::orchestrator
