#pragma once

#include <memory>
#include <optional>

#include "orchestrator/runs/installer.h"
#include "orchestrator/runs/step.h"
#include "orchestrator/store/job.h"
#include "orchestrator/verdict/judge.h"

namespace fixrunner {

// The operator's settings that shape every run.
struct RunSettings {
  size_t log_cap = 0;
  int64_t unlocked_install_seconds = 0;
  bool keep_workspaces = false;
};

// A tree that is ready to run: an installation, and the files in which the tree differs from it.
struct Subject {
  std::shared_ptr<const Installation> installation;
  Change files;
};

struct TestOutcome {
  v1::CommandResult command;
  TestRun run;
  // Only with KEEP_WORKSPACES.
  std::optional<Workspace> workspace;
};

// Starts a job's commands, each in a fresh fork. It must outlive the steps, and its arguments it.
class Steps {
 public:
  Steps(const Job& job, const RunSettings& settings, Workshop& workshop, KeyLocks& install_locks,
        std::stop_token stop)
      : job_(job),
        settings_(settings),
        workshop_(workshop),
        install_locks_(install_locks),
        stop_(std::move(stop)) {}

  StepPtr<Installation> Install(Tree tree);
  StepPtr<TestOutcome> Test(Subject subject);
  StepPtr<v1::CommandResult> Build(Subject subject);

  // Whether steps may run at the same time without disturbing each other.
  bool MayOverlap() const { return workshop_.offline(); }

 private:
  template <typename Result>
  StepPtr<Result> Start(typename Step<Result>::Work work) {
    return std::make_unique<Step<Result>>(settings_.log_cap, stop_, std::move(work));
  }

  const Job& job_;
  const RunSettings& settings_;
  Workshop& workshop_;
  KeyLocks& install_locks_;
  const std::stop_token stop_;
};

}  // namespace fixrunner
