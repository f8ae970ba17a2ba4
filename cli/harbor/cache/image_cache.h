#pragma once

#include <filesystem>
#include <set>
#include <string>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "api/client/client.h"
#include "common/files.h"
#include "common/settings.h"

namespace fixrunner::cli {

// The images that have been built, in the data folder. Each key has a folder, with the build's log
// and, if it succeeded, an OCI layout. Equal layers are one file. Processes may share it.
class ImageCache {
 public:
  // While this lives, no other process removes anything.
  static absl::StatusOr<ImageCache> Open(const Settings& settings);

  const std::filesystem::path& folder() const { return folder_; }
  // Makes the key's folder, and keeps it through Trim.
  absl::StatusOr<std::filesystem::path> Use(const std::string& key);
  // Moves a layout, which lies under folder(), to `place`.
  absl::Status Store(const std::filesystem::path& layout, const std::filesystem::path& place) const;

  // Removes what was last used before that time, and then the least recently used until the rest
  // fits SNAPSHOT_CACHE_MB. Gives how many went: none, while another process has the cache open or
  // an evaluation is running.
  absl::StatusOr<int> Trim(Client& client, absl::Time used_before = absl::InfinitePast());

 private:
  ImageCache(std::filesystem::path folder, UniqueFd lock, int64_t max_bytes)
      : folder_(std::move(folder)), lock_(std::move(lock)), max_bytes_(max_bytes) {}

  std::filesystem::path folder_;
  UniqueFd lock_;
  int64_t max_bytes_;
  std::set<std::filesystem::path> used_;
};

}  // namespace fixrunner::cli
