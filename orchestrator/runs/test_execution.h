#pragma once

#include <memory>
#include <optional>
#include <set>
#include <string>

#include "orchestrator/ecosystems/folder_view.h"
#include "orchestrator/verdict/judge.h"
#include "orchestrator/workspaces/workspace.h"

namespace fixrunner::orchestrator {

struct TestOutcome {
  v1::CommandResult command;
  TestRun run;
  // Unset if no test framework started.
  std::optional<ReportSource> source;
  // See Workspace::ListTouched.
  std::set<std::string> touched;
  // The regular files that it left in place of the project's, as far as there was room to read.
  Change rewritten;
  // So many of the report's last results are another run's, which stands in for what was not run.
  size_t borrowed = 0;
  // All of it is another run's.
  bool cached = false;
  // Of a SWE-bench row: its stdout and then its stderr, past the log's cap too.
  std::shared_ptr<const std::string> whole_output;
};

// Each of `names` is a file or a folder of the tree, or else an id.
TestSelection SelectionOf(const Tree& tree,
                          const google::protobuf::RepeatedPtrField<std::string>& names);

// Runs the test command so that its frameworks report, and reads what they leave. With `source`,
// results from anywhere else are ignored. So are those of tests outside the selection. `listener`,
// if any, gets all the output.
absl::StatusOr<TestOutcome> ExecuteTests(Workspace& workspace, const FolderView& view,
                                         Command command, TestSelection selection,
                                         std::optional<ReportSource> source, CommandLog& log,
                                         const OutputSink& listener = {});

}  // namespace fixrunner::orchestrator
