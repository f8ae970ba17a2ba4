#pragma once

#include <filesystem>
#include <string>

#include "absl/strings/string_view.h"
#include "fixrunner/v1/run.pb.h"

// The runner of GitHub Actions obeys commands in a step's stdout and stderr.

namespace fixrunner::cli {

bool IsUnderGitHubActions();

// Spells out one character of whatever the runner could take for a command. JSON keeps its value.
std::string WithoutWorkflowCommands(absl::string_view text);

// Commands that mark broken tests, and suspicious and untested lines. `folder` is where the run's
// source lies in its repository.
std::string Annotations(const v1::Evidence& evidence, const std::filesystem::path& folder);

}  // namespace fixrunner::cli
