#pragma once

#include <chrono>
#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>

namespace fixrunner::executor {

// Does jobs in order on a thread of its own. Safe to call from any thread. Destroying it drops the
// jobs that have not begun; one that is slow should give up once stopping() is true.
class WorkQueue {
 public:
  void Add(std::function<void()> job);
  bool stopping() const { return thread_.get_stop_token().stop_requested(); }

  // Waits until at most `jobs` are unfinished.
  void AwaitBacklog(size_t jobs);
  // Waits for the jobs that were added before the call.
  void CatchUp(std::chrono::milliseconds at_most = std::chrono::hours(24));

 private:
  void RunUntil(const std::stop_token& stop);

  std::mutex mutex_;  // Guards these two.
  // The first may be running.
  std::deque<std::function<void()>> jobs_;
  size_t finished_ = 0;

  std::condition_variable_any changed_;
  std::jthread thread_{std::bind_front(&WorkQueue::RunUntil, this)};
};

}  // namespace fixrunner::executor
