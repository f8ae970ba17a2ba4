#pragma once

#include <optional>
#include <set>
#include <string>

#include "orchestrator/frameworks/core/framework.h"
#include "orchestrator/runs/workspace.h"
#include "orchestrator/verdict/judge.h"

namespace fixrunner {

struct TestOutcome {
  v1::CommandResult command;
  TestRun run;
  // Unset if the report has no tests.
  std::optional<ReportSource> source;
  // The files that were there before the command, and that it wrote to or deleted.
  std::set<std::string> touched;
  // Only with KEEP_WORKSPACES.
  std::optional<Workspace> workspace;
};

// Runs the test command so that its runners report, and reads what they leave. With `source`,
// results from anywhere else are ignored.
absl::StatusOr<TestOutcome> ExecuteTests(Workspace& workspace, const Project& project,
                                         Command command, std::optional<ReportSource> source,
                                         Transcript& transcript);

}  // namespace fixrunner
