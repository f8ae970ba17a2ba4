#include "orchestrator/runs/steps.h"

#include "common/status.h"

namespace fixrunner {

StepPtr<Installation> Steps::Install(Tree tree) {
  const InstallOrder order{.argv = job_.request.commands().install(),
                           .timeout_seconds = job_.request.timeouts().install(),
                           .detected = job_.install_detected,
                           .use_cache = job_.request.cache(),
                           .unlocked_seconds = settings_.unlocked_install_seconds,
                           .log_cap = settings_.log_cap};
  return Start<Installation>(
      [this, order, tree = std::move(tree)](Transcript& transcript, std::stop_token stop) {
        return fixrunner::Install(tree, order, workshop_, install_locks_, transcript, stop);
      });
}

StepPtr<TestOutcome> Steps::Test(Subject subject) {
  return Start<TestOutcome>(
      [this, subject = std::move(subject)](Transcript& transcript,
                                           std::stop_token stop) -> absl::StatusOr<TestOutcome> {
        ASSIGN_OR_RETURN(Workspace workspace,
                         workshop_.Fork(subject.installation->snapshot, subject.files, stop));
        TestOutcome outcome;
        ASSIGN_OR_RETURN(outcome.command, workspace.Run({job_.request.commands().test(),
                                                         subject.installation->environment,
                                                         job_.request.timeouts().test()},
                                                        transcript));
        outcome.run.exit = outcome.command.exit();
        if (settings_.keep_workspaces) outcome.workspace = std::move(workspace);
        return outcome;
      });
}

StepPtr<v1::CommandResult> Steps::Build(Subject subject) {
  return Start<v1::CommandResult>(
      [this, subject = std::move(subject)](
          Transcript& transcript, std::stop_token stop) -> absl::StatusOr<v1::CommandResult> {
        ASSIGN_OR_RETURN(Workspace workspace,
                         workshop_.Fork(subject.installation->snapshot, subject.files, stop));
        return workspace.Run({job_.request.commands().build(), subject.installation->environment,
                              job_.request.timeouts().build()},
                             transcript);
      });
}

}  // namespace fixrunner
