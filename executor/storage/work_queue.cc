#include "executor/storage/work_queue.h"

namespace fixrunner::executor {

void WorkQueue::Add(std::function<void()> job) {
  const std::lock_guard lock(mutex_);
  jobs_.push_back(std::move(job));
  changed_.notify_all();
}

void WorkQueue::AwaitBacklog(size_t jobs) {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return jobs_.size() <= jobs; });
}

void WorkQueue::CatchUp(std::chrono::milliseconds at_most) {
  std::unique_lock lock(mutex_);
  const size_t target = finished_ + jobs_.size();
  changed_.wait_for(lock, at_most, [&] { return finished_ >= target; });
}

void WorkQueue::RunUntil(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (changed_.wait(lock, stop, [&] { return !jobs_.empty(); }) && !stop.stop_requested()) {
    const std::function<void()> job = std::move(jobs_.front());
    lock.unlock();
    job();
    lock.lock();
    jobs_.pop_front();
    ++finished_;
    changed_.notify_all();
  }
}

}  // namespace fixrunner::executor
