#pragma once

#include <condition_variable>
#include <memory>
#include <mutex>
#include <set>
#include <stop_token>
#include <string>

namespace fixrunner::orchestrator {

// A mutex for each key. Safe to use from any thread.
class KeyLocks {
 public:
  // Unlocks the key on destruction.
  using Hold = std::shared_ptr<void>;

  // Waits for the key. Null if `stop` comes first.
  Hold Lock(const std::string& key, std::stop_token stop) {
    std::unique_lock lock(mutex_);
    if (!unlocked_.wait(lock, stop, [&] { return held_.insert(key).second; })) return nullptr;
    return {this, [key](KeyLocks* locks) { locks->Unlock(key); }};
  }

 private:
  void Unlock(const std::string& key) {
    const std::lock_guard lock(mutex_);
    held_.erase(key);
    unlocked_.notify_all();
  }

  std::mutex mutex_;
  std::condition_variable_any unlocked_;
  std::set<std::string> held_;  // Guarded by mutex_.
};

}  // namespace fixrunner::orchestrator
