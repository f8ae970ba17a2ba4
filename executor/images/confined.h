#pragma once

#include <filesystem>

#include "absl/status/statusor.h"
#include "common/files.h"

// Paths in an image's files. Each is followed as if `root`, an open folder, were `/`, so that
// neither `..` nor a symlink leads outside.

namespace fixrunner::executor {

absl::StatusOr<UniqueFd> OpenInRoot(int root, const std::filesystem::path& path, int flags);

// The absolute path with no symlink in it. Its end need not exist.
std::filesystem::path ResolveInRoot(int root, const std::filesystem::path& path);

// A path that leads to the open file.
std::filesystem::path PathOfOpen(int file);

}  // namespace fixrunner::executor
