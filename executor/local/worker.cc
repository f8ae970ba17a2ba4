#include "executor/local/worker.h"

namespace fixrunner::executor {

Worker::Worker() : thread_([this] { Run(); }) {}

Worker::~Worker() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  changed_.notify_all();
  thread_.join();
}

void Worker::Add(std::function<void()> job) {
  const std::lock_guard lock(mutex_);
  jobs_.push_back(std::move(job));
  changed_.notify_all();
}

void Worker::AwaitBacklog(size_t jobs) {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return jobs_.size() <= jobs; });
}

void Worker::CatchUp(std::chrono::milliseconds at_most) {
  std::unique_lock lock(mutex_);
  const size_t target = finished_ + jobs_.size();
  changed_.wait_for(lock, at_most, [&] { return finished_ >= target; });
}

void Worker::Run() {
  std::unique_lock lock(mutex_);
  while (true) {
    changed_.wait(lock, [&] { return stopping_ || !jobs_.empty(); });
    if (stopping_) return;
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
