#pragma once

#include <string>
#include <utility>

#include "orchestrator/executors/executor.h"

namespace fixrunner::orchestrator {

// Holds a workspace or a snapshot, and releases it on destruction. The executor must outlive it.
class Lease {
 public:
  // Holds nothing, and has an empty id.
  Lease() = default;
  Lease(Executor& executor, const v1::Lease& lease) : executor_(&executor), id_(lease.id()) {}
  Lease(Lease&& other) noexcept : executor_(other.executor_), id_(std::exchange(other.id_, {})) {}
  Lease& operator=(Lease other) noexcept {
    std::swap(executor_, other.executor_);
    std::swap(id_, other.id_);
    return *this;
  }
  ~Lease() {
    if (!id_.empty()) Release(/*keep=*/false).IgnoreError();
  }

  const std::string& id() const { return id_; }

  absl::StatusOr<v1::ReleaseResponse> Release(bool keep) {
    v1::ReleaseRequest request;
    request.set_lease_id(std::exchange(id_, {}));
    request.set_keep(keep);
    return executor_->Release(request);
  }

 private:
  Executor* executor_ = nullptr;
  std::string id_;
};

}  // namespace fixrunner::orchestrator
