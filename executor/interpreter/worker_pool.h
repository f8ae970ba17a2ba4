#pragma once

#include <condition_variable>
#include <deque>
#include <memory>
#include <mutex>

#include "executor/interpreter/worker_process.h"

namespace fixrunner::executor {

// The workers of one language. None starts before it is needed, and each then stays warm. Safe to
// call from any thread.
class WorkerPool {
 public:
  WorkerPool(Backend& backend, const WorkerOptions& options, v1::Language language, int64_t size)
      : backend_(backend), options_(options), language_(language), size_(size) {}

  // Starts a worker unless there is one, and does not wait for it. `snapshot` is that of
  // WorkerProcess::Start, and the same in every call.
  void WarmUp(const SnapshotHold& snapshot);

  // WorkerProcess::Run, on the first worker that is free.
  absl::Status Run(const SnapshotHold& snapshot, const WorkerJob& job, const ProgramHost& host,
                   v1::ProgramResult& result);

 private:
  // Takes a place among the busy, with an idle worker if there is one.
  absl::StatusOr<std::unique_ptr<WorkerProcess>> Enter(const std::function<bool()>& cancelled);
  void Leave(std::unique_ptr<WorkerProcess> worker);
  // Null if none can be started, which the next program is then told.
  std::unique_ptr<WorkerProcess> StartSpare(const SnapshotHold& snapshot);

  Backend& backend_;
  const WorkerOptions& options_;
  const v1::Language language_;
  const int64_t size_;

  std::mutex mutex_;  // Guards what follows.
  std::condition_variable left_;
  std::deque<std::unique_ptr<WorkerProcess>> idle_;
  int64_t busy_ = 0;
};

}  // namespace fixrunner::executor
