#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"
#include "orchestrator/trees/tree.h"

namespace fixrunner::orchestrator {

struct StoredTree {
  std::string id;
  // When it was last put.
  absl::Time stored_at;
  int64_t bytes = 0;
};

// Keeps trees under their TreeId, one file each. Safe to use from any thread of one process.
class TreeStore {
 public:
  // Makes the folder, and clears away what a crash left half written.
  static absl::StatusOr<TreeStore> Open(const std::filesystem::path& folder);

  // `id` is its TreeId. Returns once it is safely on disk. One that is there is not written again.
  absl::Status Put(const std::string& id, const Tree& tree) const;

  // The contents are mapped, not read, and stay valid after Remove.
  // NOT_FOUND: no such tree. DATA_LOSS: its file is damaged, or of another format version.
  absl::StatusOr<Tree> Get(absl::string_view id) const;

  absl::StatusOr<std::vector<StoredTree>> List() const;
  // Idempotent.
  absl::Status Remove(absl::string_view id) const;

  // For the temporary files of sources on their way in. Open empties it.
  std::filesystem::path scratch() const { return folder_ / "incoming"; }

 private:
  explicit TreeStore(std::filesystem::path folder) : folder_(std::move(folder)) {}
  absl::StatusOr<std::filesystem::path> PathOf(absl::string_view id) const;

  std::filesystem::path folder_;
};

}  // namespace fixrunner::orchestrator
