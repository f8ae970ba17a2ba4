#pragma once

#include "orchestrator/trees/tree.h"

namespace fixrunner::orchestrator {

// Whether `folder` declares a workspace of npm, pnpm, Yarn, Bun, uv or Cargo that holds `project`,
// which lies below it. Such a member is installed from there.
bool IsWorkspaceMember(const Tree& source, absl::string_view folder, absl::string_view project);

}  // namespace fixrunner::orchestrator
