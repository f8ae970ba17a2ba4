#pragma once

#include <functional>
#include <mutex>
#include <thread>

namespace fixrunner::cli {

// Handles SIGINT and SIGTERM on a thread of its own. Make it before any other thread starts.
// At first, either ends the process with exit code 130.
class Interrupts {
 public:
  Interrupts();
  ~Interrupts();

  // From now on the first signal calls `action`, at once if it has come already, and only a second
  // ends the process. Waits for an earlier action that is running.
  void OnFirst(std::function<void()> action);
  // From now on a signal is only noted, for work that must not stop halfway.
  void Postpone();

  bool happened();

 private:
  void Listen(const std::stop_token& closing);

  std::mutex mutex_;
  // Guarded by mutex_.
  std::function<void()> action_;
  int tolerated_ = 0;
  int count_ = 0;
  std::thread acting_;

  std::jthread listener_;
};

}  // namespace fixrunner::cli
