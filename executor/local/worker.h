#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>

namespace fixrunner::executor {

// Does jobs in order on a thread of its own. Safe to call from any thread.
class Worker {
 public:
  Worker();
  // Drops the jobs that have not begun. One that is slow should give up once stopping() is true.
  ~Worker();

  void Add(std::function<void()> job);
  bool stopping() const { return stopping_; }

  // Waits until at most `jobs` are unfinished.
  void AwaitBacklog(size_t jobs);
  // Waits for the jobs that were added before the call.
  void CatchUp(std::chrono::milliseconds at_most = std::chrono::hours(24));

 private:
  void Run();

  std::mutex mutex_;  // Guards these two.
  // The first may be running.
  std::deque<std::function<void()>> jobs_;
  size_t finished_ = 0;

  std::atomic<bool> stopping_ = false;
  std::condition_variable changed_;
  std::thread thread_;
};

}  // namespace fixrunner::executor
