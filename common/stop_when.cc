#include "common/stop_when.h"

#include <condition_variable>
#include <mutex>
#include <set>
#include <thread>

namespace fixrunner {

struct StopWhen::Poller {
  static Poller& Get() {
    static Poller& poller = *new Poller;
    return poller;
  }

  [[noreturn]] void Run() {
    while (true) {
      std::this_thread::sleep_for(std::chrono::milliseconds(20));
      std::unique_lock lock(mutex);
      added.wait(lock, [&] { return !watched.empty(); });
      for (StopWhen* one : watched) {
        if (one->condition_()) one->source_.request_stop();
      }
    }
  }

  std::mutex mutex;
  std::condition_variable added;
  std::set<StopWhen*> watched;  // Guarded by mutex.
  std::thread thread{&Poller::Run, this};
};

StopWhen::StopWhen(std::function<bool()> condition) : condition_(std::move(condition)) {
  Poller& poller = Poller::Get();
  const std::lock_guard lock(poller.mutex);
  poller.watched.insert(this);
  poller.added.notify_one();
}

StopWhen::~StopWhen() {
  Poller& poller = Poller::Get();
  const std::lock_guard lock(poller.mutex);
  poller.watched.erase(this);
}

}  // namespace fixrunner
