#include "orchestrator/executors/pool.h"

#include <algorithm>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "common/addresses.h"
#include "common/status.h"

namespace fixrunner::orchestrator {
namespace {

// An executor that must install first counts as having this many more runs.
constexpr int kCostOfInstall = 3;
constexpr absl::Duration kMissMemory = absl::Milliseconds(500);

}  // namespace

absl::StatusOr<ExecutorPool::Members> ExecutorPool::Answering(absl::Duration timeout,
                                                              const std::stop_token& stop) {
  ASSIGN_OR_RETURN(const Survey survey, AwaitCandidates(timeout, stop));
  Members members;
  for (const Candidate& candidate : survey.candidates) members.push_back(candidate.member);
  return members;
}

absl::StatusOr<v1::DescribeResponse> ExecutorPool::Describe(const v1::DescribeRequest& request,
                                                            absl::Duration timeout) {
  const bool just_missed = absl::Now() - absl::FromUnixMillis(last_miss_millis_) < kMissMemory;
  const absl::StatusOr<Members> members = Answering(just_missed ? absl::ZeroDuration() : timeout);
  if (members.ok()) return members->front()->executor().Describe(request);
  last_miss_millis_ = absl::ToUnixMillis(absl::Now());
  return members.status();
}

absl::StatusOr<ExecutorPool::Slot> ExecutorPool::TakeSlot(const SlotRequest& request,
                                                          const std::stop_token& stop) {
  ASSIGN_OR_RETURN(const Survey first, AwaitCandidatesForRun(stop));
  Members holders;
  for (const Candidate& candidate : first.candidates) holders.push_back(candidate.member);
  if (holders.size() > 1) {
    const v1::LeaseSnapshotRequest snapshot = request.snapshot();
    std::erase_if(holders, [&](const auto& member) { return !member->Holds(snapshot); });
  }
  const auto cost = [&](const Candidate& one) {
    return one.taken + (std::ranges::count(holders, one.member) > 0 ? 0 : kCostOfInstall);
  };

  std::pair<bool, int64_t> place;
  Change([&] { line_.insert(place = {request.is_batch, ++tickets_}); });
  const absl::Cleanup leave_line = [&] { Change([&] { line_.erase(place); }); };
  while (true) {
    ASSIGN_OR_RETURN(Survey survey, AwaitCandidatesForRun(stop));
    std::erase_if(survey.candidates, [](const Candidate& one) {
      return one.state.slots() > 0 && one.taken >= one.state.slots();
    });
    const auto best = std::ranges::min_element(survey.candidates, {}, cost);
    std::unique_lock lock(mutex_);
    if (best != survey.candidates.end() && *line_.begin() == place && changes_ == survey.changes) {
      const auto vacate = [this, member = best->member,
                           slot = slots_.insert(best->state.instance_id())](Executor*) {
        Change([&] { slots_.erase(slot); });
      };
      ++changes_;
      return Slot(&best->member->executor(), vacate);
    }
    lock.unlock();
    AwaitChange(survey, kRestartTimeout, stop);
  }
}

PoolStats ExecutorPool::Count() { return Look().stats; }

ExecutorPool::Survey ExecutorPool::Look() {
  std::call_once(started_, [&] {
    roster_.emplace(SplitAddresses(targets_), access_, [this] { Change([] {}); });
  });
  Survey survey{.absence = absl::UnavailableError("no executor answers at " + targets_)};
  std::unique_lock lock(mutex_);
  survey.changes = changes_;
  survey.stats = {.placed = static_cast<int>(slots_.size()),
                  .waiting = static_cast<int>(line_.size())};
  const std::multiset<std::string> slots = slots_;
  lock.unlock();

  std::set<std::string> instances;
  for (const std::shared_ptr<const Member>& member : roster_->members()) {
    const absl::StatusOr<v1::CapacityState> state = member->state();
    if (!state.ok()) {
      ++survey.stats.unreachable;
      if (!absl::IsUnavailable(state.status())) survey.absence = state.status();
    } else if (instances.insert(state->instance_id()).second) {
      ++(state->draining() ? survey.stats.draining : survey.stats.ready);
      const auto taken = static_cast<int>(slots.count(state->instance_id()));
      if (!state->draining()) survey.candidates.push_back({member, *state, taken});
    }
  }
  std::ranges::stable_sort(survey.candidates, {}, &Candidate::taken);
  return survey;
}

absl::StatusOr<ExecutorPool::Survey> ExecutorPool::AwaitCandidatesForRun(
    const std::stop_token& stop) {
  while (true) {
    const bool was_draining = Count().draining > 0;
    absl::StatusOr<Survey> survey = AwaitCandidates(kRestartTimeout, stop);
    if (!absl::IsUnavailable(survey.status()) || (!was_draining && Count().draining == 0))
      return survey;
  }
}

absl::StatusOr<ExecutorPool::Survey> ExecutorPool::AwaitCandidates(absl::Duration timeout,
                                                                   const std::stop_token& stop) {
  const absl::Time deadline = absl::Now() + timeout;
  while (!stop.stop_requested()) {
    Survey survey = Look();
    if (!survey.candidates.empty()) return survey;
    if (!absl::IsUnavailable(survey.absence) || absl::Now() >= deadline) return survey.absence;
    AwaitChange(survey, deadline - absl::Now(), stop);
  }
  return absl::CancelledError();
}

void ExecutorPool::AwaitChange(const Survey& since, absl::Duration timeout,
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
