#include "executor/files/file_index.h"

#include <algorithm>
#include <chrono>
#include <ctime>
#include <set>
#include <thread>

#include "common/status.h"
#include "executor/files/untrusted.h"

namespace fixrunner::executor {
namespace {

int64_t Nanoseconds(const timespec& time) { return time.tv_sec * 1'000'000'000 + time.tv_nsec; }

bool IsListed(const std::optional<Folder::Entry>& entry) {
  return entry && (entry->is_file() || entry->is_link());
}

bool IsFolder(const std::optional<Folder::Entry>& entry) { return entry && entry->is_folder(); }

bool IsExactCopy(const Folder::Entry& copy, const Folder::Entry& original) {
  return copy.info.st_mode == original.info.st_mode && copy.info.st_size == original.info.st_size &&
         Nanoseconds(copy.info.st_mtim) == Nanoseconds(original.info.st_mtim) &&
         HaveSameContent(copy, original);
}

v1::FileChange Change(const std::string& path, bool was_present, bool is_present) {
  v1::FileChange change;
  change.set_path(path);
  change.set_kind(!is_present   ? v1::FileChange::KIND_DELETED
                  : was_present ? v1::FileChange::KIND_TOUCHED
                                : v1::FileChange::KIND_ADDED);
  return change;
}

}  // namespace

absl::StatusOr<FileIndex> FileIndex::Scan(const Layers& layers, const std::string& area) {
  ASSIGN_OR_RETURN(const Folder all, Folder::Open(layers));
  ASSIGN_OR_RETURN(const Folder all_lower, Folder::Open(Layers(layers.begin() + 1, layers.end())));
  ASSIGN_OR_RETURN(const Folder now, all.EnterPath(area));
  ASSIGN_OR_RETURN(const Folder lower, all_lower.EnterPath(area));
  FileIndex index;
  RETURN_IF_ERROR(index.AddFolder(now, lower, ""));
  return index;
}

absl::Status FileIndex::AddFolder(const Folder& now, const Folder& lower,
                                  const std::string& prefix) {
  ASSIGN_OR_RETURN(const std::vector<std::string> on_top, now.NamesOnTop());
  std::set<std::string> names(on_top.begin(), on_top.end());
  if (!now.ShowsLowerLayers()) {
    ASSIGN_OR_RETURN(const std::vector<Folder::Entry> hidden, lower.List());
    for (const Folder::Entry& entry : hidden) names.insert(entry.name);
  }
  for (const std::string& name : names) RETURN_IF_ERROR(AddName(now, lower, prefix, name));
  return absl::OkStatus();
}

absl::Status FileIndex::AddName(const Folder& now, const Folder& lower, const std::string& prefix,
                                const std::string& name) {
  ASSIGN_OR_RETURN(const auto entry, now.Find(name));
  ASSIGN_OR_RETURN(const auto lower_entry, lower.Find(name));
  // Renaming a folder and renaming it back touches no file on a plain disk, but copies all of them
  // into the top layer.
  if (IsListed(entry) && IsListed(lower_entry) && !now.ShowsLowerLayers() &&
      IsExactCopy(*entry, *lower_entry)) {
    return absl::OkStatus();
  }
  if (IsListed(entry)) {
    states_[prefix + name] = {.present = true,
                              .in_lower_layer = IsListed(lower_entry),
                              .inode = entry->info.st_ino,
                              .ctime_ns = Nanoseconds(entry->info.st_ctim)};
  } else if (IsListed(lower_entry)) {
    states_[prefix + name] = {.present = false, .in_lower_layer = true};
  }
  if (!IsFolder(entry) && !IsFolder(lower_entry)) return absl::OkStatus();
  ASSIGN_OR_RETURN(const Folder child, now.Enter(name));
  ASSIGN_OR_RETURN(const Folder lower_child, lower.Enter(name));
  return AddFolder(child, lower_child, prefix + name + '/');
}

std::vector<v1::FileChange> FileIndex::ChangesSince(const FileIndex& earlier) const {
  std::vector<v1::FileChange> changes;
  for (const auto& [path, state] : states_) {
    const auto before = earlier.states_.find(path);
    if (before == earlier.states_.end()) {
      changes.push_back(Change(path, state.in_lower_layer, state.present));
    } else if (before->second != state) {
      changes.push_back(Change(path, before->second.present, state.present));
    }
  }
  for (const auto& [path, state] : earlier.states_) {
    if (!states_.contains(path)) changes.push_back(Change(path, true, false));
  }
  std::ranges::sort(changes, [](const auto& a, const auto& b) { return a.path() < b.path(); });
  return changes;
}

void FileIndex::Adopt(const std::string& path, const FileIndex& later) {
  if (const auto found = later.states_.find(path); found != later.states_.end()) {
    states_[path] = found->second;
  } else {
    states_.erase(path);
  }
}

void FileIndex::AwaitNextTick() const {
  constexpr int kLongestTickMs = 10;
  int64_t newest = 0;
  for (const auto& [path, state] : states_) newest = std::max(newest, state.ctime_ns);
  for (int waited = 0; waited <= kLongestTickMs; ++waited) {
    timespec now;
    clock_gettime(CLOCK_REALTIME_COARSE, &now);
    if (Nanoseconds(now) > newest) return;
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}

}  // namespace fixrunner::executor
