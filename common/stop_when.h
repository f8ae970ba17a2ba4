#pragma once

#include <functional>
#include <stop_token>

namespace fixrunner {

// A stop token for a condition that can only be polled. One thread polls them all, so that a quick
// call pays for no thread of its own; the condition and the token's callbacks must not block.
class StopWhen {
 public:
  explicit StopWhen(std::function<bool()> condition);
  StopWhen(const StopWhen&) = delete;
  ~StopWhen();

  std::stop_token token() const { return source_.get_token(); }

 private:
  struct Poller;

  const std::function<bool()> condition_;
  std::stop_source source_;
};

}  // namespace fixrunner
