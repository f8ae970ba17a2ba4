#pragma once

#include "absl/status/status.h"
#include "absl/strings/string_view.h"

namespace fixrunner {

// INVALID_ARGUMENT, naming the path, unless it is relative, has no NUL and no empty, `.` or `..`
// part, and is short enough for a file system.
absl::Status CheckRelativePath(absl::string_view path);

// Whether a part of the path is one that no fix adds: `node_modules`, `.git`, `.env` or
// `.env.local`.
bool IsLeftOutOfSources(absl::string_view path);

}  // namespace fixrunner
