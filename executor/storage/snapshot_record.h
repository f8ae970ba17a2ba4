#pragma once

#include <cstdint>
#include <filesystem>
#include <set>
#include <string>

#include "absl/status/statusor.h"
#include "absl/time/time.h"

namespace fixrunner::executor {

// What is known of a snapshot, saved beside its files so that the cache survives a restart.
struct SnapshotRecord {
  // Empty: it is not in the cache, and stays only while it is held or lies under another.
  std::string key;
  // The name of the snapshot that it is a layer on, if any.
  std::string parent;
  // The path that commands saw its files at.
  std::string origin;
  std::string note;
  // The start of the machine that it was made in.
  std::string boot_id;
  absl::Time made;
  absl::Time used;
  absl::Time expires = absl::InfiniteFuture();
  // Negative until it is measured.
  int64_t bytes = -1;
  // The names of the snapshots whose files it has hard links to, and which are counted for those.
  std::set<std::string> linked;
};

// Replaces the folder's record, whole or not at all.
absl::Status SaveRecord(const std::filesystem::path& folder, const SnapshotRecord& record);
// DATA_LOSS: it is damaged.
absl::StatusOr<SnapshotRecord> LoadRecord(const std::filesystem::path& folder);

}  // namespace fixrunner::executor
