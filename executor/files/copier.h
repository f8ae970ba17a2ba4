#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

#include "absl/status/statusor.h"
#include "executor/files/folder.h"

namespace fixrunner::executor {

// Installs and builds write their own absolute path into shebangs, links, editable installs and
// programs. Both paths have one length, so that no offset in a file moves.
struct Relocation {
  std::string from;
  std::string to;
};

// Copies the files, symlinks and folders of `source` into the empty folder `target`, with their
// modes and times, and gives their footprint. Holes stay holes, and data is shared where the file
// system can. An empty relocation changes nothing.
absl::StatusOr<int64_t> CopyFolder(const Folder& source, const std::filesystem::path& target,
                                   const Relocation& relocation = {});

}  // namespace fixrunner::executor
