#pragma once

#include <functional>
#include <string>

#include "orchestrator/runs/journal.h"

namespace fixrunner::orchestrator {

using StartBuild = std::function<StepPtr<v1::CommandResult>()>;

struct BuildAttempt {
  int number = 0;
  v1::CommandResult command;
  // The message of VERDICT_BUILD_FAILED. Empty if the build passed, or does not count.
  std::string failure;
};

// Records the build as an attempt of its own. A detected build counts only if it works without the
// change. `unpatched` is null if there is no change, and gives null if that has no build.
absl::StatusOr<BuildAttempt> FollowBuild(Step<v1::CommandResult>& build,
                                         const StartBuild& unpatched, const Task& task,
                                         Journal& journal);

}  // namespace fixrunner::orchestrator
