#pragma once

#include <optional>
#include <string>

#include "absl/strings/string_view.h"
#include "fixrunner/v1/run.pb.h"

// Why an install failed or tests could not start, from what the command printed.

namespace fixrunner::orchestrator {

struct SetUpFailure {
  // Both as sentences, each after a space.
  std::string Text() const;

  // One line of the output. Empty if there was none.
  std::string cause;
  // Empty unless the output shows what would help.
  std::string advice;
};

// Only what is known to lie in the environment: a toolchain's version, or something missing.
std::optional<SetUpFailure> FindEnvironmentFault(const v1::CommandResult& command);

// That, or else the line that says most about why the command failed, and any host that it was
// refused.
SetUpFailure ExplainFailure(const v1::CommandResult& command);

}  // namespace fixrunner::orchestrator
