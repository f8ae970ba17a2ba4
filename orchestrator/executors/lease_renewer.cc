#include "orchestrator/executors/lease_renewer.h"

namespace fixrunner::orchestrator {

LeaseRenewer::LeaseRenewer(Renew renew)
    : renew_(std::move(renew)), thread_([this](std::stop_token stop) { RenewUntil(stop); }) {}

void LeaseRenewer::Add(const v1::Lease& lease) {
  const std::lock_guard lock(mutex_);
  ids_.insert(lease.id());
  period_ = std::chrono::milliseconds(std::max<int64_t>(lease.duration_ms() / 3, 100));
  period_changed_.notify_one();
}

void LeaseRenewer::Remove(const std::string& id) {
  const std::lock_guard lock(mutex_);
  ids_.erase(id);
}

void LeaseRenewer::RenewUntil(std::stop_token stop) {
  while (!stop.stop_requested()) {
    v1::RenewRequest request;
    {
      std::unique_lock lock(mutex_);
      const std::chrono::milliseconds period = period_;
      period_changed_.wait_for(lock, stop, period, [&] { return period_ != period; });
      request.mutable_lease_ids()->Add(ids_.begin(), ids_.end());
    }
    if (!request.lease_ids().empty()) renew_(request, stop);
  }
}

}  // namespace fixrunner::orchestrator
