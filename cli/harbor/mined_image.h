#pragma once

#include <map>
#include <string>

#include "absl/status/statusor.h"
#include "fixrunner/v1/run.pb.h"
#include "orchestrator/ecosystems/detection.h"

// The image of a mined Harbor task, and how its project is installed there.

namespace fixrunner::cli {

inline constexpr char kMinedRepository[] = "/testbed";
inline constexpr char kMinedHome[] = "/root";

// The official image of the trial's toolchain, or the one that the trial ran in.
// FAILED_PRECONDITION: there is no such image.
absl::StatusOr<std::string> BaseImageOf(const v1::Run& trial);

// What the project's commands get, beside PATH and the image's own.
std::map<std::string, std::string> MinedVariables(const orchestrator::InstallPlan& plan,
                                                  const v1::RunRequest& run);

// A script that installs as a run does. It takes `home/` from its own folder.
std::string InstallScript(const orchestrator::InstallPlan& plan, const v1::RunRequest& run);

// Its context has `source/`, and `install/` with that script as `install.sh`.
std::string MinedDockerfile(const std::string& base, const orchestrator::InstallPlan& plan,
                            const v1::RunRequest& run);

}  // namespace fixrunner::cli
