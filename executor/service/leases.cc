#include "executor/service/leases.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "api/rules/lease_id.h"
#include "common/pause.h"
#include "common/status.h"
#include "common/text.h"

namespace fixrunner::executor {
namespace {

// How long a call gets to notice the end of its lease, and to say so, before it is cut off.
constexpr std::chrono::milliseconds kStopGrace(500);

absl::Status NoLease(absl::string_view kind, absl::string_view id) {
  return absl::NotFoundError(
      absl::StrCat("there is no ", kind, " ", Quoted(id),
                   ": its lease ran out, it was released, or the executor restarted"));
}

}  // namespace

struct Leases::Entry : Held {
  std::string id;
  Clock::time_point deadline;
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
    : duration_(duration), reaper_(std::bind_front(&Leases::EndExpiredUntil, this)) {}

absl::StatusOr<v1::Lease> Leases::Add(const std::string& id, Held held) {
  const auto entry = std::make_shared<Entry>(Entry{std::move(held), id, Clock::now() + duration_});
  const std::lock_guard lock(mutex_);
  if (id.size() != 2 * kLeaseIdBytes || !std::ranges::all_of(id, absl::ascii_isxdigit) ||
      !entries_.emplace(id, entry).second) {
    return Invalid(Quoted(id), " cannot be the id of a new lease");
  }
  v1::Lease lease;
  lease.set_id(id);
  lease.set_duration_ms(duration_.count());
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

absl::StatusOr<SnapshotHold> Leases::FindSnapshot(const std::string& id) {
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
  if (!use_ended_.wait_for(lock, kStopGrace, unused)) {
    entry->interrupt();
    if (entry->workspace != nullptr) entry->workspace->Abort();
    use_ended_.wait(lock, unused);
  }
  return std::move(entry->workspace);
}

void Leases::EndExpiredUntil(const std::stop_token& stop) {
  while (!stop.stop_requested()) {
    std::unique_lock lock(mutex_);
    const auto first = std::ranges::min_element(
        entries_, {}, [](const auto& item) { return item.second->deadline; });
    // No lease that is added meanwhile can end before this.
    const Clock::duration left =
        first == entries_.end() ? duration_ : first->second->deadline - Clock::now();
    const std::string id = first == entries_.end() ? "" : first->first;
    lock.unlock();
    if (left > Clock::duration::zero()) {
      Pause(std::chrono::ceil<std::chrono::milliseconds>(left), stop);
    } else {
      End(id);
    }
  }
}

}  // namespace fixrunner::executor
