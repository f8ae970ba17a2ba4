#include "executor/storage/snapshot_store.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

#include "absl/time/clock.h"
#include "common/ids.h"
#include "common/status.h"
#include "executor/files/areas.h"
#include "executor/files/untrusted.h"
#include "executor/storage/sharing.h"

namespace fixrunner::executor {
namespace {

namespace fs = std::filesystem;

constexpr char kFiles[] = "files";
// Snapshots are not synced to disk, which would take longer than making them. The kernel has done
// it after this long, so one that was used that much later is whole even after a power cut.
constexpr absl::Duration kWriteBack = absl::Minutes(1);
// In place of a boot id, once a snapshot has been synced.
constexpr char kSynced[] = "synced";

bool OutlastsItsBoot(const SnapshotRecord& record) {
  return record.boot_id == kSynced || record.used > record.made + kWriteBack;
}

// Those that must stay as long as it does.
std::vector<std::string> NeededBy(const SnapshotRecord& record) {
  std::vector<std::string> names(record.linked.begin(), record.linked.end());
  if (!record.parent.empty()) names.push_back(record.parent);
  return names;
}

std::string FullKey(const SnapshotScope& scope, const std::string& key) {
  return Digest().Add(key).Add(scope.isolation).Add(scope.fingerprint).Hex();
}

}  // namespace

SnapshotStore::SnapshotStore(WorkspaceRoot& root, int64_t max_bytes)
    : root_(root),
      max_bytes_(max_bytes),
      boot_id_(ReadFile("/proc/sys/kernel/random/boot_id").value_or("")) {
  Load();
}

void SnapshotStore::Load() {
  const std::lock_guard lock(mutex_);
  std::multimap<absl::Time, std::pair<fs::path, SnapshotRecord>> parents_first;
  for (const fs::path& folder : ContentOf(root_.snapshots())) {
    const absl::StatusOr<SnapshotRecord> record = LoadRecord(folder);
    if (record.ok() && (record->boot_id == boot_id_ || OutlastsItsBoot(*record))) {
      parents_first.insert({record->made, {folder, *record}});
    } else {
      root_.Discard(folder);
    }
  }
  for (const auto& [made, found] : parents_first) {
    const auto& [folder, record] = found;
    const auto is_there = [this](const std::string& name) { return entries_.contains(name); };
    if (!std::ranges::all_of(NeededBy(record), is_there)) {
      root_.Discard(folder);
      continue;
    }
    for (const std::string& needed : NeededBy(record)) ++entries_.at(needed).children;
    entries_[folder.filename()].record = record;
    if (record.bytes < 0) MeasureLater(folder.filename());
  }
  Evict();
}

absl::StatusOr<SnapshotHold> SnapshotStore::Add(
    const SnapshotScope& scope, const v1::SnapshotRequest& request, SnapshotRecord record,
    const std::function<absl::Status(const fs::path&)>& fill) {
  record.boot_id = boot_id_;
  record.made = record.used = absl::Now();
  record.note = request.note();
  if (!request.key().empty()) record.key = FullKey(scope, request.key());
  if (request.max_age_seconds() > 0) {
    record.expires = record.made + absl::Seconds(request.max_age_seconds());
  }
  ASSIGN_OR_RETURN(const fs::path folder, root_.NewFolder(root_.snapshots()));
  absl::Status status = MakePrivateFolder(folder / kFiles);
  if (status.ok()) status = fill(folder / kFiles);
  if (status.ok() && !request.shared_folder().empty()) Share(folder, request.shared_folder());

  const std::lock_guard lock(mutex_);
  // The older one first, so that a crash cannot leave two under one key.
  for (auto& [name, entry] : entries_) {
    if (status.ok() && !record.key.empty() && entry.record.key == record.key) {
      entry.record.key.clear();
      Save(name);
    }
  }
  if (status.ok()) status = SaveRecord(folder, record);
  if (!status.ok()) {
    root_.Discard(folder);
    return status;
  }
  const std::string name = folder.filename();
  for (const std::string& needed : NeededBy(record)) ++entries_.at(needed).children;
  entries_[name].record = std::move(record);
  SnapshotHold hold = HoldOf(scope.runner, name);
  if (hold->record.bytes < 0) MeasureLater(name);
  return hold;
}

void SnapshotStore::Share(const fs::path& folder, const std::string& name) {
  const fs::path inner = fs::path(kFiles) / kHomeFolder / name;
  std::multimap<absl::Time, fs::path, std::greater<>> newest_first;
  {
    const std::lock_guard lock(mutex_);
    for (const auto& [other, entry] : entries_) {
      newest_first.emplace(entry.record.made, root_.snapshots() / other / inner);
    }
  }
  std::vector<fs::path> others;
  for (auto& [made, path] : newest_first) others.push_back(std::move(path));
  ShareFiles(folder / inner, others);
}

SnapshotHold SnapshotStore::Find(const SnapshotScope& scope, const std::string& key) {
  const std::string full_key = FullKey(scope, key);
  const std::lock_guard lock(mutex_);
  const absl::Time now = absl::Now();
  const auto found = std::ranges::find_if(entries_, [&](const auto& item) {
    return item.second.record.key == full_key && now < item.second.record.expires;
  });
  if (found == entries_.end()) return nullptr;
  // Using a layer is using those under it.
  for (std::string name = found->first; !name.empty(); name = entries_.at(name).record.parent) {
    entries_.at(name).record.used = now;
    Save(name);
    // They may be many, so each is saved only until it is known to outlast a restart.
    for (const std::string& linked : entries_.at(name).record.linked) {
      SnapshotRecord& record = entries_.at(linked).record;
      const bool was_lasting = OutlastsItsBoot(record);
      record.used = now;
      if (OutlastsItsBoot(record) != was_lasting) Save(linked);
    }
  }
  return HoldOf(scope.runner, found->first);
}

std::vector<std::string> SnapshotStore::KeysInNotes(const SnapshotScope& scope,
                                                    const std::string& start) {
  const std::lock_guard lock(mutex_);
  std::vector<std::string> keys;
  for (const auto& [name, entry] : entries_) {
    const std::string& note = entry.record.note;
    if (note.starts_with(start) && entry.record.key == FullKey(scope, note)) keys.push_back(note);
  }
  return keys;
}

v1::PruneResponse SnapshotStore::Prune(absl::Time cutoff) {
  measurer_.CatchUp();
  std::unique_lock lock(mutex_);
  v1::PruneResponse pruned;
  while (const auto bytes = RemoveOne([&](const auto& record) { return record.used <= cutoff; })) {
    pruned.set_snapshots(pruned.snapshots() + 1);
    pruned.set_bytes(pruned.bytes() + *bytes);
  }
  Evict();

  std::vector<std::string> fresh;
  for (const auto& [name, entry] : entries_) {
    if (!OutlastsItsBoot(entry.record)) fresh.push_back(name);
  }
  lock.unlock();
  const absl::StatusOr<UniqueFd> folder = OpenFile(root_.snapshots(), O_RDONLY);
  if (fresh.empty() || !folder.ok() || syncfs(folder->get()) != 0) return pruned;
  lock.lock();
  for (const std::string& name : fresh) {
    if (!entries_.contains(name)) continue;
    entries_.at(name).record.boot_id = kSynced;
    Save(name);
  }
  return pruned;
}

int64_t SnapshotStore::Bytes() {
  const std::lock_guard lock(mutex_);
  return TotalBytes();
}

void SnapshotStore::MeasureLater(const std::string& name) {
  measurer_.Add([this, name] {
    const absl::StatusOr<int64_t> bytes = MeasureFolder(
        root_.snapshots() / name, LockedFolders::kUnlock, [&] { return !measurer_.stopping(); });
    const std::lock_guard lock(mutex_);
    const auto found = entries_.find(name);
    if (found == entries_.end() || absl::IsCancelled(bytes.status())) return;
    // What cannot be measured cannot be cached.
    if (!bytes.ok()) found->second.record.key.clear();
    found->second.record.bytes = bytes.value_or(0);
    Save(name);
    Evict();
  });
}

SnapshotHold SnapshotStore::HoldOf(v1::Runner runner, const std::string& name) {
  Entry& entry = entries_.at(name);
  ++entry.holds;
  auto snapshot = std::make_unique<Snapshot>(Snapshot{runner, name, entry.record});
  for (std::string layer = name; !layer.empty(); layer = entries_.at(layer).record.parent) {
    snapshot->layers.push_back(root_.snapshots() / layer / kFiles);
  }
  return {snapshot.release(), [this, &entry](const Snapshot* released) {
            delete released;
            const std::lock_guard lock(mutex_);
            --entry.holds;
            Evict();
          }};
}

// A record that is out of date costs at most a needless eviction or measuring.
void SnapshotStore::Save(const std::string& name) {
  SaveRecord(root_.snapshots() / name, entries_.at(name).record).IgnoreError();
}

void SnapshotStore::Evict() {
  const absl::Time now = absl::Now();
  const auto is_dead = [&](const SnapshotRecord& record) {
    return record.key.empty() || record.expires <= now;
  };
  do {
    while (RemoveOne(is_dead)) continue;
  } while (TotalBytes() > max_bytes_ && RemoveOne([](const auto&) { return true; }));
}

std::optional<int64_t> SnapshotStore::RemoveOne(
    const std::function<bool(const SnapshotRecord&)>& wanted) {
  auto oldest = entries_.end();
  for (auto item = entries_.begin(); item != entries_.end(); ++item) {
    const Entry& entry = item->second;
    if (entry.holds > 0 || entry.children > 0 || !wanted(entry.record)) continue;
    if (oldest == entries_.end() || entry.record.used < oldest->second.record.used) oldest = item;
  }
  if (oldest == entries_.end()) return std::nullopt;
  const auto removed = entries_.extract(oldest);
  const SnapshotRecord& record = removed.mapped().record;
  for (const std::string& needed : NeededBy(record)) --entries_.at(needed).children;
  root_.Discard(root_.snapshots() / removed.key());
  return std::max<int64_t>(0, record.bytes);
}

int64_t SnapshotStore::TotalBytes() const {
  int64_t bytes = 0;
  for (const auto& [name, entry] : entries_) bytes += std::max<int64_t>(0, entry.record.bytes);
  return bytes;
}

}  // namespace fixrunner::executor
