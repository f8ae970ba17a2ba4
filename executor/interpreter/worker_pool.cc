#include "executor/interpreter/worker_pool.h"

#include <chrono>

#include "absl/cleanup/cleanup.h"
#include "common/status.h"

namespace fixrunner::executor {

void WorkerPool::WarmUp(const SnapshotHold& snapshot) {
  {
    const std::lock_guard lock(mutex_);
    if (busy_ > 0 || !idle_.empty()) return;
    ++busy_;
  }
  Leave(StartSpare(snapshot));
}

absl::Status WorkerPool::Run(const SnapshotHold& snapshot, const WorkerJob& job,
                             const ProgramHost& host, v1::ProgramResult& result) {
  ASSIGN_OR_RETURN(std::unique_ptr<WorkerProcess> worker, Enter(host.cancelled));
  const absl::Cleanup leave = [&] { Leave(std::move(worker)); };
  if (worker == nullptr || !worker->IsUsable()) {
    worker.reset();
    ASSIGN_OR_RETURN(worker, WorkerProcess::Start(backend_, options_, language_, snapshot));
  }
  absl::Status status = worker->Run(job, host, result);
  if (!worker->IsUsable()) {
    const bool worked = worker->was_ready();
    worker.reset();
    if (worked) worker = StartSpare(snapshot);
  }
  return status;
}

absl::StatusOr<std::unique_ptr<WorkerProcess>> WorkerPool::Enter(
    const std::function<bool()>& cancelled) {
  std::unique_lock lock(mutex_);
  while (busy_ == size_) {
    if (cancelled()) return absl::CancelledError("the program was cancelled");
    left_.wait_for(lock, std::chrono::milliseconds(50));
  }
  ++busy_;
  if (idle_.empty()) return nullptr;
  std::unique_ptr<WorkerProcess> worker = std::move(idle_.front());
  idle_.pop_front();
  return worker;
}

void WorkerPool::Leave(std::unique_ptr<WorkerProcess> worker) {
  const std::lock_guard lock(mutex_);
  --busy_;
  // Behind the others, which have had longer to start or to rewind.
  if (worker != nullptr) idle_.push_back(std::move(worker));
  left_.notify_one();
}

std::unique_ptr<WorkerProcess> WorkerPool::StartSpare(const SnapshotHold& snapshot) {
  return WorkerProcess::Start(backend_, options_, language_, snapshot).value_or(nullptr);
}

}  // namespace fixrunner::executor
