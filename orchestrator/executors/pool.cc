#include "orchestrator/executors/pool.h"

#include <algorithm>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "common/addresses.h"
#include "common/status.h"

namespace fixrunner {
namespace {

// An executor that must install first counts as having this many more runs.
constexpr int kCostOfInstall = 3;
constexpr absl::Duration kMissMemory = absl::Milliseconds(500);

}  // namespace

absl::StatusOr<ExecutorPool::Members> ExecutorPool::Answering(absl::Duration patience,
                                                              const std::stop_token& stop) {
  ASSIGN_OR_RETURN(const Survey survey, AwaitCandidates(patience, stop));
  Members members;
  for (const Candidate& candidate : survey.candidates) members.push_back(candidate.member);
  return members;
}

absl::StatusOr<v1::DescribeResponse> ExecutorPool::Describe(const v1::DescribeRequest& request,
                                                            absl::Duration patience) {
  const bool just_missed = absl::Now() - absl::FromUnixMillis(last_miss_millis_) < kMissMemory;
  const absl::StatusOr<Members> members = Answering(just_missed ? absl::ZeroDuration() : patience);
  if (members.ok()) return members->front()->executor().Describe(request);
  last_miss_millis_ = absl::ToUnixMillis(absl::Now());
  return members.status();
}

absl::StatusOr<ExecutorPool::Seat> ExecutorPool::TakeSeat(const SeatWish& wish,
                                                          const std::stop_token& stop) {
  ASSIGN_OR_RETURN(const Survey first, AwaitCandidatesForRun(stop));
  Members holders;
  for (const Candidate& candidate : first.candidates) holders.push_back(candidate.member);
  if (holders.size() > 1) {
    const v1::LeaseSnapshotRequest snapshot = wish.snapshot();
    std::erase_if(holders, [&](const auto& member) { return !member->Holds(snapshot); });
  }
  const auto cost = [&](const Candidate& one) {
    return one.seats + (std::ranges::count(holders, one.member) > 0 ? 0 : kCostOfInstall);
  };

  std::pair<bool, int64_t> place;
  Change([&] { line_.insert(place = {wish.is_batch, ++tickets_}); });
  const absl::Cleanup leave_line = [&] { Change([&] { line_.erase(place); }); };
  while (true) {
    ASSIGN_OR_RETURN(Survey survey, AwaitCandidatesForRun(stop));
    std::erase_if(survey.candidates, [](const Candidate& one) {
      return one.state.slots() > 0 && one.seats >= one.state.slots();
    });
    const auto best = std::ranges::min_element(survey.candidates, {}, cost);
    std::unique_lock lock(mutex_);
    if (best != survey.candidates.end() && *line_.begin() == place && changes_ == survey.changes) {
      const auto vacate = [this, member = best->member,
                           seat = seats_.insert(best->state.instance_id())](Executor*) {
        Change([&] { seats_.erase(seat); });
      };
      ++changes_;
      return Seat(&best->member->executor(), vacate);
    }
    lock.unlock();
    AwaitChange(survey, kRestartPatience, stop);
  }
}

Census ExecutorPool::Count() { return Look().census; }

ExecutorPool::Survey ExecutorPool::Look() {
  std::call_once(started_, [&] {
    roster_.emplace(SplitAddresses(targets_), access_, [this] { Change([] {}); });
  });
  Survey survey{.absence = absl::UnavailableError("no executor answers at " + targets_)};
  std::unique_lock lock(mutex_);
  survey.changes = changes_;
  survey.census = {.seated = static_cast<int>(seats_.size()),
                   .waiting = static_cast<int>(line_.size())};
  const std::multiset<std::string> seats = seats_;
  lock.unlock();

  std::set<std::string> instances;
  for (const std::shared_ptr<const Member>& member : roster_->members()) {
    const absl::StatusOr<v1::CapacityState> state = member->state();
    if (!state.ok()) {
      ++survey.census.unreachable;
      if (!absl::IsUnavailable(state.status())) survey.absence = state.status();
    } else if (instances.insert(state->instance_id()).second) {
      ++(state->draining() ? survey.census.draining : survey.census.ready);
      const auto taken = static_cast<int>(seats.count(state->instance_id()));
      if (!state->draining()) survey.candidates.push_back({member, *state, taken});
    }
  }
  std::ranges::stable_sort(survey.candidates, {}, &Candidate::seats);
  return survey;
}

absl::StatusOr<ExecutorPool::Survey> ExecutorPool::AwaitCandidatesForRun(
    const std::stop_token& stop) {
  while (true) {
    const bool was_draining = Count().draining > 0;
    absl::StatusOr<Survey> survey = AwaitCandidates(kRestartPatience, stop);
    if (!absl::IsUnavailable(survey.status()) || (!was_draining && Count().draining == 0))
      return survey;
  }
}

absl::StatusOr<ExecutorPool::Survey> ExecutorPool::AwaitCandidates(absl::Duration patience,
                                                                   const std::stop_token& stop) {
  const absl::Time deadline = absl::Now() + patience;
  while (!stop.stop_requested()) {
    Survey survey = Look();
    if (!survey.candidates.empty()) return survey;
    if (!absl::IsUnavailable(survey.absence) || absl::Now() >= deadline) return survey.absence;
    AwaitChange(survey, deadline - absl::Now(), stop);
  }
  return absl::CancelledError();
}

void ExecutorPool::AwaitChange(const Survey& since, absl::Duration patience,
                               const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  changed_.wait_for(lock, stop, absl::ToChronoNanoseconds(patience),
                    [&] { return changes_ != since.changes; });
}

void ExecutorPool::Change(const std::function<void()>& edit) {
  const std::lock_guard lock(mutex_);
  edit();
  ++changes_;
  changed_.notify_all();
}

}  // namespace fixrunner
