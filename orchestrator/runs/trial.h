#pragma once

#include <optional>
#include <string>
#include <vector>

#include "orchestrator/engines/engine.h"
#include "orchestrator/runs/journal.h"
#include "orchestrator/runs/steps.h"

namespace fixrunner {

// Puts one source, and the changes proposed for it, to the test, and records every attempt. Each
// call gives the conclusion that holds if the run ends there. An error is a fault of ours, never
// of the code on trial.
class Trial {
 public:
  Trial(const Job& job, const Tree& source, Steps& steps, Journal& journal);

  // Installs, and tests the unchanged source. VERDICT_NOT_FIXED: there is something to repair.
  absl::StatusOr<Conclusion> Begin();
  // Tests, confirms and builds a change that is not empty.
  absl::StatusOr<Conclusion> Verify(const Proposal& proposal);

  // With KEEP_WORKSPACES, the last workspace in which tests ran.
  std::optional<Workspace> TakeLastWorkspace() { return std::move(last_workspace_); }

 private:
  // These two give a conclusion if the install failed.
  absl::StatusOr<std::optional<Conclusion>> InstallSource();
  absl::StatusOr<std::optional<Conclusion>> Reinstall(Tree patched, Subject& candidate);
  absl::StatusOr<TestOutcome> RunTests(const Subject& subject);
  absl::StatusOr<Conclusion> JudgeAndConfirm(const Subject& candidate, TestRun run);
  absl::Status Confirm(const Subject& candidate, int round, Observations& seen);
  // `step` is null unless the build was started early.
  absl::StatusOr<Conclusion> Build(const Subject& subject, StepPtr<v1::CommandResult> step,
                                   Conclusion passed);
  absl::StatusOr<bool> BaselineBuilds(v1::Attempt& attempt);
  absl::Status EndTestAttempt(bool passed);
  bool HasBuild() const;

  const Job& job_;
  const Tree& source_;
  Steps& steps_;
  Journal& journal_;
  const std::vector<std::string> targets_;

  Subject baseline_;
  TestRun baseline_run_;
  // The latest attempt that ran tests.
  v1::Attempt test_attempt_;
  std::optional<Workspace> last_workspace_;
};

}  // namespace fixrunner
