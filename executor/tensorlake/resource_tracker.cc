#include "executor/tensorlake/resource_tracker.h"

#include <fcntl.h>
#include <spdlog/spdlog.h>
#include <unistd.h>

#include <algorithm>
#include <future>

#include "absl/time/clock.h"
#include "common/files.h"
#include "common/ids.h"
#include "common/status.h"
#include "executor/storage/workspace_root.h"

namespace fixrunner::executor::tensorlake {
namespace {

namespace fs = std::filesystem;

constexpr std::chrono::seconds kSweepPeriod(1);
constexpr absl::Duration kLongestBackoff = absl::Minutes(1);
// A request whose answer was lost may take this long to have its effect.
constexpr absl::Duration kLatestArrival = absl::Minutes(15);
// A supervisor kills an executor that takes much longer to stop.
constexpr std::chrono::seconds kLastTry(8);
constexpr absl::Duration kBriefRetry = absl::Seconds(1);
constexpr char kDraft[] = ".draft";

}  // namespace

ResourceTracker::Handle::Handle(ResourceTracker& tracker, RemoteResource resource)
    : tracker_(tracker), file_(tracker.records_ / RandomHex(8)), resource_(std::move(resource)) {}

ResourceTracker::Handle::~Handle() {
  if (!may_exist_) return;
  const std::lock_guard lock(tracker_.mutex_);
  tracker_.orphans_[file_].resource = resource_;
  tracker_.has_new_orphan_ = true;
  tracker_.changed_.notify_all();
}

absl::Status ResourceTracker::Handle::Save() const {
  const std::string draft = file_.native() + kDraft;
  ASSIGN_OR_RETURN(const UniqueFd file, OpenFile(draft, O_WRONLY | O_CREAT | O_TRUNC));
  RETURN_IF_ERROR(WriteAll(file.get(), resource_.SerializeAsString()));
  if (fsync(file.get()) != 0 || rename(draft.c_str(), file_.c_str()) != 0) {
    return ErrnoError("cannot record what is held at Tensorlake");
  }
  return absl::OkStatus();
}

absl::Status ResourceTracker::Handle::Remove() {
  ASSIGN_OR_RETURN(const bool gone, tracker_.Remove(resource_, {kBriefRetry}));
  if (gone) Forget();
  return absl::OkStatus();
}

void ResourceTracker::Handle::Forget() {
  may_exist_ = false;
  unlink(file_.c_str());
}

ResourceTracker::ResourceTracker(const Lifecycle& lifecycle, fs::path records, fs::path cache)
    : lifecycle_(lifecycle), records_(std::move(records)), cache_(std::move(cache)) {
  for (const fs::path& file : ContentOf(records_)) {
    RemoteResource resource;
    if (file.extension() == kDraft) {
      unlink(file.c_str());
    } else if (resource.ParseFromString(ReadFile(file).value_or("")) &&
               resource.kind() != RemoteResource::KIND_UNSPECIFIED) {
      orphans_[file].resource = std::move(resource);
    } else {
      spdlog::warn("{} is damaged, so what it names may be left at Tensorlake", file.native());
    }
  }
  sweeper_ = std::jthread(std::bind_front(&ResourceTracker::SweepUntil, this));
}

ResourceTracker::~ResourceTracker() {
  sweeper_.request_stop();
  sweeper_.join();
  std::stop_source give_up;
  const auto last = std::async(std::launch::async, [&] {
    Sweep({.ignore_backoff = true, .stop = give_up.get_token()}).IgnoreError();
  });
  last.wait_for(kLastTry);
  give_up.request_stop();
}

absl::StatusOr<std::unique_ptr<ResourceTracker::Handle>> ResourceTracker::Record(
    RemoteResource resource) {
  resource.set_since_unix_seconds(absl::ToUnixSeconds(absl::Now()));
  std::unique_ptr<Handle> handle(new Handle(*this, std::move(resource)));
  if (const absl::Status saved = handle->Save(); !saved.ok()) {
    handle->Forget();
    return saved;
  }
  return handle;
}

absl::StatusOr<int> ResourceTracker::Prune(absl::Time cutoff) {
  return Sweep({.ignore_backoff = true, .kept_before = cutoff});
}

int ResourceTracker::Overdue() {
  const std::lock_guard lock(mutex_);
  return static_cast<int>(std::ranges::count_if(orphans_, [](const auto& item) {
    return item.second.failures > 0 && !item.second.resource.id().empty();
  }));
}

bool ResourceTracker::IsDue(const Orphan& orphan, const SweepOptions& options) const {
  const RemoteResource& resource = orphan.resource;
  if (resource.kind() == RemoteResource::KIND_KEPT_SANDBOX) {
    return absl::FromUnixSeconds(resource.since_unix_seconds()) <= options.kept_before;
  }
  const bool cached = !resource.cache_folder().empty() &&
                      access((cache_ / resource.cache_folder()).c_str(), F_OK) == 0;
  return !cached && (options.ignore_backoff || orphan.next_try <= absl::Now());
}

absl::StatusOr<int> ResourceTracker::Sweep(const SweepOptions& options) {
  const std::lock_guard one_at_a_time(sweeping_);
  std::unique_lock lock(mutex_);
  absl::Status outcome;
  int kept = 0;
  // Only a sweep changes or erases an entry, so the iterator lasts through the unlocking.
  for (auto item = orphans_.begin(); item != orphans_.end() && !options.stop.stop_requested();) {
    const auto current = item++;
    Orphan& orphan = current->second;
    if (!IsDue(orphan, options)) continue;
    lock.unlock();
    const absl::StatusOr<bool> gone =
        Remove(orphan.resource,
               {options.ignore_backoff ? kBriefRetry : absl::ZeroDuration(), options.stop});
    lock.lock();
    if (gone.value_or(false)) {
      kept += orphan.resource.kind() == RemoteResource::KIND_KEPT_SANDBOX ? 1 : 0;
      unlink(current->first.c_str());
      orphans_.erase(current);
      continue;
    }
    outcome.Update(gone.status());
    if (!gone.ok() && !absl::IsCancelled(gone.status())) {
      spdlog::warn("will try again: {}", std::string(gone.status().message()));
    }
    orphan.next_try =
        absl::Now() + std::min(absl::Seconds(1 << std::min(orphan.failures++, 6)), kLongestBackoff);
  }
  RETURN_IF_ERROR(outcome);
  return kept;
}

absl::StatusOr<bool> ResourceTracker::Remove(const RemoteResource& resource,
                                             const RetryPolicy& retry) const {
  ASSIGN_OR_RETURN(const std::vector<std::string> ids, Identify(resource, retry));
  for (const std::string& id : ids) {
    RETURN_IF_ERROR(resource.kind() == RemoteResource::KIND_SNAPSHOT
                        ? lifecycle_.DeleteSnapshot(id, retry)
                        : lifecycle_.Terminate(id, retry));
  }
  return !ids.empty() ||
         absl::Now() > absl::FromUnixSeconds(resource.since_unix_seconds()) + kLatestArrival;
}

absl::StatusOr<std::vector<std::string>> ResourceTracker::Identify(const RemoteResource& resource,
                                                                   const RetryPolicy& retry) const {
  if (!resource.id().empty()) return std::vector{resource.id()};
  if (resource.kind() == RemoteResource::KIND_SNAPSHOT)
    return lifecycle_.SnapshotsOf(resource.source_sandbox_id(), retry);
  if (resource.name().empty())
    return lifecycle_.SandboxesWith({resource.mark().begin(), resource.mark().end()}, retry);
  // A named sandbox that idles is suspended, and so is not among the running.
  const absl::StatusOr<RemoteState> named = lifecycle_.GetSandbox(resource.name(), retry);
  if (absl::IsNotFound(named.status())) return std::vector<std::string>();
  RETURN_IF_ERROR(named.status());
  return std::vector{named->id};
}

void ResourceTracker::SweepUntil(const std::stop_token& stop) {
  while (!stop.stop_requested()) {
    Sweep({.stop = stop}).IgnoreError();
    std::unique_lock lock(mutex_);
    changed_.wait_for(lock, stop, kSweepPeriod,
                      [&] { return std::exchange(has_new_orphan_, false); });
  }
}

}  // namespace fixrunner::executor::tensorlake
