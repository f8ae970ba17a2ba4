#pragma once

#include <chrono>
#include <functional>
#include <future>
#include <memory>
#include <stop_token>

#include "absl/status/statusor.h"
#include "orchestrator/workspaces/command_log.h"

namespace fixrunner::orchestrator {

// Work that goes on in its own thread, so that steps can overlap and their output can be followed.
// Destroying a step cancels it and waits for that.
template <typename Result>
class Step {
 public:
  using Work = std::function<absl::StatusOr<Result>(CommandLog&, std::stop_token)>;

  // The work is also cancelled when `run_stop` is requested.
  Step(size_t log_cap, std::stop_token run_stop, Work work)
      : log_(log_cap),
        follow_run_(std::move(run_stop), [this] { stop_.request_stop(); }),
        result_(
            std::async(std::launch::async, std::move(work), std::ref(log_), stop_.get_token())) {}
  ~Step() { stop_.request_stop(); }

  CommandLog& log() { return log_; }
  bool EndsWithin(std::chrono::milliseconds time) {
    return result_.wait_for(time) == std::future_status::ready;
  }
  // Waits for the end. Call once.
  absl::StatusOr<Result> Take() { return result_.get(); }

 private:
  CommandLog log_;
  std::stop_source stop_;
  std::stop_callback<std::function<void()>> follow_run_;
  std::future<absl::StatusOr<Result>> result_;  // Last, since its destructor waits for the thread.
};

template <typename Result>
using StepPtr = std::unique_ptr<Step<Result>>;

}  // namespace fixrunner::orchestrator
