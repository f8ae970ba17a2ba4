#include "cli/commands/interrupts.h"

#include <unistd.h>

#include <csignal>
#include <limits>

#include "cli/commands/commands.h"

namespace fixrunner::cli {
namespace {

sigset_t Signals() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGINT);
  sigaddset(&signals, SIGTERM);
  return signals;
}

}  // namespace

Interrupts::Interrupts() {
  const sigset_t signals = Signals();
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  listener_ = std::jthread([this](const std::stop_token& closing) { Listen(closing); });
}

Interrupts::~Interrupts() {
  OnFirst(nullptr);
  listener_.request_stop();
  pthread_kill(listener_.native_handle(), SIGINT);
  listener_.join();
}

void Interrupts::OnFirst(std::function<void()> action) {
  std::unique_lock lock(mutex_);
  std::thread earlier = std::move(acting_);
  tolerated_ = 1;
  action_ = std::move(action);
  if (count_ > 0 && action_) acting_ = std::thread(action_);
  lock.unlock();
  if (earlier.joinable()) earlier.join();
}

void Interrupts::Postpone() {
  const std::lock_guard lock(mutex_);
  tolerated_ = std::numeric_limits<int>::max();
}

bool Interrupts::happened() {
  const std::lock_guard lock(mutex_);
  return count_ > 0;
}

void Interrupts::Listen(const std::stop_token& closing) {
  const sigset_t signals = Signals();
  for (int signal = 0; sigwait(&signals, &signal) == 0;) {
    const std::lock_guard lock(mutex_);
    if (closing.stop_requested()) return;
    if (++count_ > tolerated_) _exit(static_cast<int>(ExitCode::kInterrupted));
    if (count_ == 1 && action_) acting_ = std::thread(action_);
  }
}

}  // namespace fixrunner::cli
