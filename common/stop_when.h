#pragma once

#include <chrono>
#include <functional>
#include <stop_token>
#include <thread>

#include "common/pause.h"

namespace fixrunner {

// A stop token for a condition that can only be polled, which it does from a thread of its own.
class StopWhen {
 public:
  explicit StopWhen(std::function<bool()> condition)
      : poller_([this, condition = std::move(condition)](const std::stop_token& done) {
          while (Pause(std::chrono::milliseconds(20), done) && !condition()) continue;
          source_.request_stop();
        }) {}

  std::stop_token token() const { return source_.get_token(); }

 private:
  std::stop_source source_;
  std::jthread poller_;
};

}  // namespace fixrunner
