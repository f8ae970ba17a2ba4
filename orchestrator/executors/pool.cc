#include "orchestrator/executors/pool.h"

#include <algorithm>

#include "absl/cleanup/cleanup.h"
#include "absl/time/clock.h"
#include "common/addresses.h"
#include "common/status.h"

namespace fixrunner::orchestrator {
namespace {

// An executor that must install first counts as having this many more runs.
constexpr int kCostOfInstall = 3;
constexpr absl::Duration kMissCacheTime = absl::Milliseconds(500);

}  // namespace

absl::StatusOr<ExecutorPool::Endpoints> ExecutorPool::Answering(absl::Duration timeout,
                                                                const std::stop_token& stop) {
  ASSIGN_OR_RETURN(const View view, AwaitReady(timeout, stop));
  Endpoints endpoints;
  for (const ReadyExecutor& one : view.ready) endpoints.push_back(one.endpoint);
  return endpoints;
}

absl::StatusOr<v1::DescribeResponse> ExecutorPool::Describe(const v1::DescribeRequest& request,
                                                            absl::Duration timeout) {
  const bool just_missed = absl::Now() - absl::FromUnixMillis(last_miss_millis_) < kMissCacheTime;
  const absl::StatusOr<Endpoints> endpoints =
      Answering(just_missed ? absl::ZeroDuration() : timeout);
  if (endpoints.ok()) return endpoints->front()->executor().Describe(request);
  last_miss_millis_ = absl::ToUnixMillis(absl::Now());
  return endpoints.status();
}

absl::StatusOr<ExecutorPool::Slot> ExecutorPool::TakeSlot(const SlotRequest& request,
                                                          const std::stop_token& stop) {
  ASSIGN_OR_RETURN(const View first, AwaitReadyForRun(stop));
  Endpoints holders;
  for (const ReadyExecutor& one : first.ready) holders.push_back(one.endpoint);
  if (holders.size() > 1) {
    const v1::LeaseSnapshotRequest snapshot = request.snapshot();
    std::erase_if(holders, [&](const auto& endpoint) { return !endpoint->Holds(snapshot, stop); });
  }
  const auto cost = [&](const ReadyExecutor& one) {
    return one.taken + (std::ranges::count(holders, one.endpoint) > 0 ? 0 : kCostOfInstall);
  };

  std::pair<bool, int64_t> place;
  Change([&] { queue_.insert(place = {request.is_batch, ++tickets_}); });
  const absl::Cleanup leave_queue = [&] { Change([&] { queue_.erase(place); }); };
  while (true) {
    ASSIGN_OR_RETURN(View view, AwaitReadyForRun(stop));
    std::erase_if(view.ready, [](const ReadyExecutor& one) {
      return one.state.slots() > 0 && one.taken >= one.state.slots();
    });
    const auto best = std::ranges::min_element(view.ready, {}, cost);
    std::unique_lock lock(mutex_);
    if (best != view.ready.end() && *queue_.begin() == place && changes_ == view.changes) {
      const auto free_slot = [this, endpoint = best->endpoint,
                              slot = slots_.insert(best->state.instance_id())](Executor*) {
        Change([&] { slots_.erase(slot); });
      };
      ++changes_;
      return Slot(&best->endpoint->executor(), free_slot);
    }
    lock.unlock();
    AwaitChange(view, kRestartTimeout, stop);
  }
}

PoolStats ExecutorPool::Count() { return CurrentView().stats; }

ExecutorPool::View ExecutorPool::CurrentView() {
  std::call_once(started_, [&] {
    discovery_.emplace(SplitAddresses(targets_), access_, [this] { Change([] {}); });
  });
  View view{.why_none = absl::UnavailableError("no executor answers at " + targets_)};
  std::unique_lock lock(mutex_);
  view.changes = changes_;
  view.stats = {.placed = static_cast<int>(slots_.size()),
                .waiting = static_cast<int>(queue_.size())};
  const std::multiset<std::string> slots = slots_;
  lock.unlock();

  std::set<std::string> instances;
  for (const std::shared_ptr<const Endpoint>& endpoint : discovery_->endpoints()) {
    const absl::StatusOr<v1::CapacityState> state = endpoint->state();
    if (!state.ok()) {
      ++view.stats.unreachable;
      if (!absl::IsUnavailable(state.status())) view.why_none = state.status();
    } else if (instances.insert(state->instance_id()).second) {
      ++(state->draining() ? view.stats.draining : view.stats.ready);
      const auto taken = static_cast<int>(slots.count(state->instance_id()));
      if (!state->draining()) view.ready.push_back({endpoint, *state, taken});
    }
  }
  std::ranges::stable_sort(view.ready, {}, &ReadyExecutor::taken);
  return view;
}

absl::StatusOr<ExecutorPool::View> ExecutorPool::AwaitReadyForRun(const std::stop_token& stop) {
  while (true) {
    const bool was_draining = Count().draining > 0;
    absl::StatusOr<View> view = AwaitReady(kRestartTimeout, stop);
    if (!absl::IsUnavailable(view.status()) || (!was_draining && Count().draining == 0))
      return view;
  }
}

absl::StatusOr<ExecutorPool::View> ExecutorPool::AwaitReady(absl::Duration timeout,
                                                            const std::stop_token& stop) {
  const absl::Time deadline = absl::Now() + timeout;
  while (!stop.stop_requested()) {
    View view = CurrentView();
    if (!view.ready.empty()) return view;
    if (!absl::IsUnavailable(view.why_none) || absl::Now() >= deadline) return view.why_none;
    AwaitChange(view, deadline - absl::Now(), stop);
  }
  return absl::CancelledError();
}

void ExecutorPool::AwaitChange(const View& since, absl::Duration timeout,
                               const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  changed_.wait_for(lock, stop, absl::ToChronoNanoseconds(timeout),
                    [&] { return changes_ != since.changes; });
}

void ExecutorPool::Change(const std::function<void()>& edit) {
  const std::lock_guard lock(mutex_);
  edit();
  ++changes_;
  changed_.notify_all();
}

}  // namespace fixrunner::orchestrator
