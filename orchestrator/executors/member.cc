#include "orchestrator/executors/member.h"

#include <spdlog/spdlog.h>

#include "common/pause.h"
#include "fixrunner/v1/operations.grpc.pb.h"
#include "orchestrator/executors/call.h"
#include "orchestrator/executors/grpc_executor.h"

namespace fixrunner::orchestrator {
namespace {

using CapacityStub = v1::Capacity::Stub;

constexpr std::chrono::milliseconds kRetryPause(100);

std::string Describe(const absl::StatusOr<v1::CapacityState>& state) {
  if (!state.ok()) return std::string(state.status().message());
  return state->draining() ? "draining" : "ready";
}

}  // namespace

Member::Member(const std::string& address, const std::string& name, const ExecutorAccess& access,
               std::function<void()> on_change)
    : token_(access.token),
      channel_(OpenChannel(address, access.tls, name)),
      executor_(MakeExecutor(address, channel_, token_)),
      on_change_(std::move(on_change)),
      watcher_([this](std::stop_token stop) { Watch(std::move(stop)); }) {}

absl::StatusOr<v1::CapacityState> Member::state() const {
  const std::lock_guard lock(mutex_);
  // A run may hear of a loss before the watcher does, and must not be sent back there.
  if (state_.ok() && channel_->GetState(/*try_to_connect=*/false) != GRPC_CHANNEL_READY) {
    return absl::UnavailableError("");
  }
  return state_;
}

bool Member::Holds(const v1::LeaseSnapshotRequest& snapshot) const {
  Call call(token_, {}, absl::Seconds(1));
  v1::HoldsSnapshotResponse response;
  return CapacityStub(channel_).HoldsSnapshot(call.context(), snapshot, &response).ok() &&
         response.holds();
}

void Member::Watch(std::stop_token stop) {
  while (!stop.stop_requested()) {
    Call call(token_, stop, absl::InfiniteDuration());
    const auto stream = CapacityStub(channel_).WatchCapacity(call.context(), {});
    for (v1::CapacityState state; stream->Read(&state);) SetState(state);
    const absl::Status ended = call.Outcome(stream->Finish());
    if (stop.stop_requested()) return;
    SetState(ended.ok() ? absl::UnavailableError("it ended the call") : ended);
    Pause(kRetryPause, stop);
  }
}

void Member::SetState(absl::StatusOr<v1::CapacityState> state) {
  {
    const std::lock_guard lock(mutex_);
    if (Describe(state) != Describe(state_)) {
      spdlog::info("executor {}: {}", executor_->address(), Describe(state));
    }
    state_ = std::move(state);
  }
  on_change_();
}

}  // namespace fixrunner::orchestrator
