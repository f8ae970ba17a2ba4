#pragma once

#include <filesystem>

#include "absl/status/status.h"
#include "cli/mine/mined_task.h"

namespace fixrunner::cli {

// Makes `folder` a Harbor task that needs nothing of fixrunner. `source` has the files that the
// patches are against, and is changed. After a failure there is no `folder`.
// FAILED_PRECONDITION: its toolchain or its test framework is none that the verifier knows.
absl::Status WriteHarborTask(const MinedTask& mined, const std::filesystem::path& source,
                             const std::filesystem::path& folder);

}  // namespace fixrunner::cli
