#include "executor/service/leases.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "common/ids.h"
#include "common/text.h"

namespace fixrunner::executor {
namespace {

// How long a call gets to notice the end of its lease, and to say so, before it is cut off.
constexpr std::chrono::milliseconds kTimeout(500);

absl::Status NoLease(absl::string_view kind, absl::string_view id) {
  return absl::NotFoundError(
      absl::StrCat("there is no ", kind, " ", Quoted(id),
                   ": its lease ran out, it was released, or the executor restarted"));
}

}  // namespace

struct Leases::Entry {
  std::string id;
  Clock::time_point deadline;
  // One of these two is set.
  std::unique_ptr<Workspace> workspace;
  std::shared_ptr<const Snapshot> snapshot;
  // Set while a call uses the workspace.
  std::function<void()> interrupt;
};

Leases::Use::~Use() {
  if (entry_ == nullptr) return;
  const std::lock_guard lock(leases_->mutex_);
  entry_->interrupt = nullptr;
  leases_->use_ended_.notify_all();
}

Workspace& Leases::Use::workspace() const { return *entry_->workspace; }

absl::Status Leases::Use::CheckLease() const {
  const std::lock_guard lock(leases_->mutex_);
  return leases_->entries_.contains(entry_->id) ? absl::OkStatus()
                                                : NoLease("workspace", entry_->id);
}

std::unique_ptr<Workspace> Leases::Use::Take() {
  const std::lock_guard lock(leases_->mutex_);
  leases_->entries_.erase(entry_->id);
  return std::move(entry_->workspace);
}

Leases::Leases(std::chrono::milliseconds duration)
    : duration_(duration), reaper_([this] { EndExpiredUntilStopped(); }) {}

Leases::~Leases() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  stop_requested_.notify_all();
  reaper_.join();
}

v1::Lease Leases::Add(std::unique_ptr<Workspace> workspace) {
  return Add(std::make_shared<Entry>(Entry{.workspace = std::move(workspace)}));
}

v1::Lease Leases::Add(std::shared_ptr<const Snapshot> snapshot) {
  return Add(std::make_shared<Entry>(Entry{.snapshot = std::move(snapshot)}));
}

v1::Lease Leases::Add(std::shared_ptr<Entry> entry) {
  v1::Lease lease;
  lease.set_id(RandomHex(16));
  lease.set_duration_ms(duration_.count());
  entry->id = lease.id();
  entry->deadline = Clock::now() + duration_;
  const std::lock_guard lock(mutex_);
  entries_.emplace(lease.id(), std::move(entry));
  return lease;
}

absl::StatusOr<Leases::Use> Leases::UseWorkspace(const std::string& id,
                                                 std::function<void()> interrupt) {
  const std::lock_guard lock(mutex_);
  const auto found = entries_.find(id);
  if (found == entries_.end() || !found->second->workspace) return NoLease("workspace", id);
  if (found->second->interrupt) {
    return absl::AbortedError(absl::StrCat("another call is using workspace ", id));
  }
  found->second->interrupt = std::move(interrupt);
  return Use(*this, found->second);
}

absl::StatusOr<std::shared_ptr<const Snapshot>> Leases::FindSnapshot(const std::string& id) {
  const std::lock_guard lock(mutex_);
  const auto found = entries_.find(id);
  if (found == entries_.end() || !found->second->snapshot) return NoLease("snapshot", id);
  return found->second->snapshot;
}

bool Leases::empty() {
  const std::lock_guard lock(mutex_);
  return entries_.empty();
}

void Leases::Renew(const std::string& id) {
  const std::lock_guard lock(mutex_);
  if (const auto found = entries_.find(id); found != entries_.end()) {
    found->second->deadline = Clock::now() + duration_;
  }
}

std::unique_ptr<Workspace> Leases::End(const std::string& id) {
  std::shared_ptr<Entry> entry;  // Outlives the lock: letting go of a snapshot may touch the disk.
  std::unique_lock lock(mutex_);
  auto node = entries_.extract(id);
  if (node.empty()) return nullptr;
  entry = std::move(node.mapped());

  const auto unused = [&] { return !entry->interrupt; };
  if (!use_ended_.wait_for(lock, kTimeout, unused)) {
    entry->interrupt();
    use_ended_.wait(lock, unused);
  }
  return std::move(entry->workspace);
}

void Leases::EndExpiredUntilStopped() {
  std::unique_lock lock(mutex_);
  while (!stopping_) {
    const auto first = std::ranges::min_element(
        entries_, {}, [](const auto& item) { return item.second->deadline; });
    // No lease that is added meanwhile can end before this.
    const Clock::time_point next =
        first == entries_.end() ? Clock::now() + duration_ : first->second->deadline;
    if (next > Clock::now()) {
      stop_requested_.wait_until(lock, next);
    } else if (first != entries_.end()) {
      const std::string id = first->first;
      lock.unlock();
      End(id);
      lock.lock();
    }
  }
}

}  // namespace fixrunner::executor
