#pragma once

#include <functional>
#include <string>
#include <vector>

#include "executor/backend/backend.h"

// What it takes to prepare something for programs in a workspace. Paths are in AREA_REPO.

namespace fixrunner::executor {

struct WorkspaceStep {
  std::vector<std::string> argv;
  bool install_network = false;
  int minutes = 2;
};

absl::Status PutFile(Workspace& workspace, const std::string& path, std::string content,
                     v1::FileKind kind = v1::FILE_KIND_REGULAR);

// FAILED_PRECONDITION, with the start of the command's own words: it failed or took too long.
absl::Status RunStep(Workspace& workspace, const WorkspaceStep& step,
                     const std::function<bool()>& cancelled);

absl::StatusOr<std::string> ReadBack(Workspace& workspace, const std::string& path,
                                     int64_t max_bytes);

}  // namespace fixrunner::executor
