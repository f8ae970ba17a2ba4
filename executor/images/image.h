#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "common/settings.h"
#include "executor/backend/backend.h"

namespace fixrunner::executor {

// What an image means for a workspace.
struct Image {
  // All its layers as one snapshot, whose note is the `config` of its configuration.
  SnapshotHold root;
  KeyValues environment;
  unsigned user_id = 0;
  unsigned group_id = 0;
  // The areas, as commands see them. No symlink of the image lies on the way.
  std::filesystem::path repo;
  std::filesystem::path home;
  std::filesystem::path scratch;
  // For snapshot keys.
  std::string fingerprint;

  // As in Placement.
  bool is_whole = false;

  // `user`, if any, takes the place of its User. INVALID_ARGUMENT: the image does not know the
  // user.
  static absl::StatusOr<Image> Of(SnapshotHold root, const v1::Placement& placement,
                                  const std::string& user = "");

  const std::filesystem::path& files() const;
  // The paths that git tracks in the image's own `repo`, in order, less submodules.
  // FAILED_PRECONDITION: it has no repository there.
  absl::StatusOr<std::vector<std::string>> TrackedPaths() const;
};

}  // namespace fixrunner::executor
