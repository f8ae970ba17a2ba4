#include "orchestrator/runs/steps.h"

#include "absl/strings/strip.h"
#include "common/status.h"
#include "orchestrator/ecosystems/detection.h"

namespace fixrunner::orchestrator {

Steps::Steps(const Job& job, const Tree& source, const RunSettings& settings,
             WorkspaceFactory& workspaces, KeyLocks& install_locks, std::stop_token stop)
    : job_(job),
      project_{source, job.request.commands(),
               std::string(absl::StripSuffix(absl::StripPrefix(job.request.junit(), "./"), "/"))},
      settings_(settings),
      workspaces_(workspaces),
      install_locks_(install_locks),
      stop_(std::move(stop)) {}

StepPtr<Installation> Steps::Install(Tree tree) {
  v1::Argv argv = job_.request.commands().install();
  if (job_.install_detected && !argv.words().empty()) {
    // A patched manifest may have outgrown its lockfile. The program stays the one that was
    // allowed.
    const v1::Argv again = DetectCommands(tree, job_.request.commands().test()).install();
    if (!again.words().empty() && again.words(0) == argv.words(0)) argv = again;
  }
  const InstallOrder order{.argv = argv,
                           .timeout_seconds = job_.request.timeouts().install(),
                           .detected = job_.install_detected,
                           .use_cache = job_.request.cache(),
                           .unlocked_seconds = settings_.unlocked_install_seconds,
                           .log_cap = settings_.log_cap};
  return Start<Installation>([this, order, tree = std::move(tree)](CommandLog& log,
                                                                   std::stop_token stop) {
    return fixrunner::orchestrator::Install(tree, order, workspaces_, install_locks_, log, stop);
  });
}

StepPtr<TestOutcome> Steps::Test(PreparedTree subject) {
  return Start<TestOutcome>(
      [this, subject = std::move(subject)](CommandLog& log,
                                           std::stop_token stop) -> absl::StatusOr<TestOutcome> {
        ASSIGN_OR_RETURN(Workspace workspace,
                         workspaces_.Fork(subject.installation->snapshot, subject.files, stop));
        workspace.NameInRun();
        const Command command{job_.request.commands().test(), subject.installation->environment,
                              job_.request.timeouts().test()};
        ASSIGN_OR_RETURN(TestOutcome outcome,
                         ExecuteTests(workspace, project_, command, subject.report_source, log));
        if (settings_.keep_workspaces || (settings_.keep_sandboxes && workspaces_.remote())) {
          outcome.workspace = std::move(workspace);
        }
        return outcome;
      });
}

StepPtr<v1::CommandResult> Steps::Build(PreparedTree subject) {
  return Start<v1::CommandResult>(
      [this, subject = std::move(subject)](
          CommandLog& log, std::stop_token stop) -> absl::StatusOr<v1::CommandResult> {
        ASSIGN_OR_RETURN(Workspace workspace,
                         workspaces_.Fork(subject.installation->snapshot, subject.files, stop));
        return workspace.Run({job_.request.commands().build(), subject.installation->environment,
                              job_.request.timeouts().build()},
                             log);
      });
}

}  // namespace fixrunner::orchestrator
