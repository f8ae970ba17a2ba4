#include "orchestrator/runs/run_queue.h"

#include <spdlog/spdlog.h>

#include "absl/strings/str_cat.h"
#include "common/logging.h"
#include "common/status.h"

namespace fixrunner::orchestrator {
namespace {

// How long to wait before trying a store that failed, as on a full disk, once more.
constexpr std::chrono::seconds kStoreRetry(1);

Conclusion Cancelled() { return {v1::VERDICT_CANCELLED, "The run was cancelled."}; }

absl::StatusOr<Conclusion> WithoutExceptions(const RunQueue::Work& work, const Job& job,
                                             std::stop_token stop) {
  try {
    return work(job, std::move(stop));
  } catch (const std::exception& error) {  // Out of memory or threads.
    return absl::InternalError(error.what());
  }
}

}  // namespace

RunQueue::~RunQueue() {
  for (std::jthread& worker : workers_) worker.request_stop();
}

absl::Status RunQueue::Start(int parallel_runs) {
  ASSIGN_OR_RETURN(const std::vector<std::string> orphans, store_.RunningIds());
  for (const std::string& id : orphans) {
    RETURN_IF_ERROR(RestartOrGiveUp(id, "the orchestrator stopped without warning"));
  }
  for (int i = 0; i < parallel_runs; ++i) {
    workers_.emplace_back([this](std::stop_token stop) { WorkUntil(stop); });
  }
  return absl::OkStatus();
}

void RunQueue::Wake() {
  const std::lock_guard lock(mutex_);
  may_have_work_ = true;
  changed_.notify_all();
}

absl::Status RunQueue::Cancel(const std::string& id) {
  std::unique_lock lock(mutex_);
  for (auto run = active_.find(id); run != active_.end(); run = active_.find(id)) {
    run->second.cancelled = true;
    run->second.stop.request_stop();
    changed_.wait(lock);
  }
  return store_.Finish(id, Cancelled());
}

absl::Status RunQueue::CarryOut(const Job& job, const Work& work, std::stop_token stop,
                                std::stop_token cancel) {
  std::unique_lock lock(mutex_);
  ASSIGN_OR_RETURN(const bool claimed, store_.Claim(job.run_id));
  if (claimed) Perform(job, work, stop, cancel, lock);
  return absl::OkStatus();
}

void RunQueue::WorkUntil(std::stop_token stop) {
  std::unique_lock lock(mutex_);
  while (changed_.wait(lock, stop, [&] { return may_have_work_; }) && !stop.stop_requested()) {
    const absl::StatusOr<std::optional<Job>> next = store_.ClaimNext();
    if (!next.ok()) {
      PauseAfter(next.status(), stop, lock);
      continue;
    }
    may_have_work_ = next->has_value();
    if (!may_have_work_) continue;
    Perform(**next, work_, stop, /*cancel=*/{}, lock);
    may_have_work_ = true;
  }
}

void RunQueue::Perform(const Job& job, const Work& work, std::stop_token stop,
                       std::stop_token cancel, std::unique_lock<std::mutex>& lock) {
  const RunLogScope logging(job.run_id);
  Active& run = active_[job.run_id];
  const std::stop_callback on_stop(stop, [source = run.stop]() mutable { source.request_stop(); });
  lock.unlock();
  const absl::StatusOr<Conclusion> result = WithoutExceptions(work, job, run.stop.get_token());
  lock.lock();

  while (true) {
    const absl::Status settled =
        Settle(job.run_id, result, run.cancelled || cancel.stop_requested(), stop.stop_requested());
    if (settled.ok() || stop.stop_requested()) break;
    PauseAfter(settled, stop, lock);
  }
  active_.erase(job.run_id);
  changed_.notify_all();
}

void RunQueue::PauseAfter(const absl::Status& failure, std::stop_token stop,
                          std::unique_lock<std::mutex>& lock) {
  spdlog::error("{}", failure.ToString());
  changed_.wait_for(lock, stop, kStoreRetry, [] { return false; });
}

absl::Status RunQueue::Settle(const std::string& id, const absl::StatusOr<Conclusion>& result,
                              bool cancelled, bool stopping) {
  spdlog::info("stopped: {}",
               result.ok() ? v1::Verdict_Name(result->verdict) : result.status().ToString());
  if (result.ok()) return store_.Finish(id, *result);
  if (cancelled) return store_.Finish(id, Cancelled());
  if (stopping)
    return store_.Requeue(id, "the orchestrator was stopped", /*counts_as_restart=*/false);
  if (absl::IsUnavailable(result.status())) return RestartOrGiveUp(id, result.status().message());
  return store_.Finish(id, {v1::VERDICT_INFRA_ERROR, std::string(result.status().message())});
}

absl::Status RunQueue::RestartOrGiveUp(const std::string& id, absl::string_view cause) {
  ASSIGN_OR_RETURN(const v1::Run run, store_.GetRun(id, /*brief=*/true));
  if (run.restarts() < kMaxRestarts) return store_.Requeue(id, cause, /*counts_as_restart=*/true);
  return store_.Finish(id, {v1::VERDICT_INFRA_ERROR, absl::StrCat("Given up after ", kMaxRestarts,
                                                                  " restarts: ", cause, ".")});
}

}  // namespace fixrunner::orchestrator
