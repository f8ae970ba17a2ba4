#pragma once

#include <string>

#include "orchestrator/runs/baseline.h"
#include "orchestrator/runs/installed_tree.h"

namespace fixrunner::orchestrator {

// With a test command that names no hidden test.
v1::Commands VisibleCommands(const Task& task);

// Where one engine's commands and tests run: on the source, with no trace of hidden tests. The
// arguments must outlive it.
class VisibleSource {
 public:
  VisibleSource(const Baseline& baseline, Steps& steps);
  // For a source that hides nothing, and whose tests gave `report`.
  VisibleSource(InstalledTree source, const Protection& protection, const TestReport& report)
      : source_(std::move(source)), protection_(protection), known_(&report) {}

  // These two are EngineContext's `fork` and `run_tests`.
  absl::StatusOr<Workspace> Fork();
  absl::StatusOr<Feedback> Test(const Change& change, const std::string& name, int seconds);

 private:
  absl::Status InstallOnce();
  TestSelection TestsNamed(const std::string& name, const FolderView& view) const;

  InstalledTree source_;
  const Protection& protection_;
  // Null if some tests are hidden.
  const TestReport* known_;
};

}  // namespace fixrunner::orchestrator
