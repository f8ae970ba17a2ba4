#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "api/rules/file_chunks.h"
#include "executor/files/folder.h"

namespace fixrunner::executor {

// Sends the regular files at or under `path`, which may be empty, in path order.
// OUT_OF_RANGE, before any is sent: they are too large or too many. CANCELLED: the stream broke.
absl::Status ReadFiles(const Folder& area, const std::filesystem::path& path, int64_t max_bytes,
                       FileChunker& out);

// The same for those of these paths that are files or symlinks.
absl::Status ReadListed(const Folder& area, const std::vector<std::string>& paths,
                        int64_t max_bytes, FileChunker& out);

}  // namespace fixrunner::executor
