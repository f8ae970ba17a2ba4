#pragma once

#include <memory>
#include <optional>

#include "orchestrator/runs/installer.h"
#include "orchestrator/runs/test_execution.h"
#include "orchestrator/store/job.h"
#include "orchestrator/workspaces/step.h"

namespace fixrunner::orchestrator {

// The operator's settings that shape every run.
struct RunSettings {
  size_t log_cap = 0;
  int64_t unlocked_install_seconds = 0;
  bool keep_workspaces = false;
  // The same, but only for those that have a remote sandbox.
  bool keep_sandboxes = false;
};

// A tree that is ready to run: an installation, and the files in which the tree differs from it.
struct PreparedTree {
  std::shared_ptr<const Installation> installation;
  Change files;
  // Where the baseline's results came from, once that is known. Others are then ignored.
  std::optional<ReportSource> report_source;
};

// Starts a job's commands, each in a fresh fork. It must outlive the steps, and its arguments it.
class Steps {
 public:
  Steps(const Job& job, const Tree& source, const RunSettings& settings,
        WorkspaceFactory& workspaces, KeyLocks& install_locks, std::stop_token stop);

  const v1::RunRequest& request() const { return job_.request; }
  const Project& project() const { return project_; }
  const std::stop_token& stop() const { return stop_; }

  absl::StatusOr<Workspace> Fork(const PreparedTree& subject) {
    return workspaces_.Fork(subject.installation->snapshot, subject.files, stop_);
  }
  StepPtr<Installation> Install(Tree tree);
  StepPtr<TestOutcome> Test(PreparedTree subject);
  StepPtr<v1::CommandResult> Build(PreparedTree subject);

  // Whether steps may run at the same time without disturbing each other.
  bool MayOverlap() const { return workspaces_.offline(); }

 private:
  template <typename Result>
  StepPtr<Result> Start(typename Step<Result>::Work work) {
    return std::make_unique<Step<Result>>(settings_.log_cap, stop_, std::move(work));
  }

  const Job& job_;
  const Project project_;
  const RunSettings& settings_;
  WorkspaceFactory& workspaces_;
  KeyLocks& install_locks_;
  const std::stop_token stop_;
};

}  // namespace fixrunner::orchestrator
