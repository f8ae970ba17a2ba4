#pragma once

#include <optional>
#include <string>
#include <vector>

#include "orchestrator/ecosystems/protection.h"
#include "orchestrator/engines/engine.h"
#include "orchestrator/runs/confirmation.h"
#include "orchestrator/runs/feedback.h"
#include "orchestrator/runs/grading.h"
#include "orchestrator/runs/hidden_tests.h"

namespace fixrunner::orchestrator {

// Puts one source, and the changes proposed for it, to the test, and records every attempt. Each
// call gives the conclusion that holds if the run ends there. An error is a fault of ours, never
// of the code on trial.
class Trial {
 public:
  Trial(const Job& job, const Grading& grading, const HiddenTests& hidden, Steps& steps,
        Journal& journal);

  // Installs, and tests the unchanged source. VERDICT_NOT_FIXED: there is something to repair.
  absl::StatusOr<Conclusion> Begin();
  // Sets aside the edits to protected paths, and tests, confirms and builds what is left.
  absl::StatusOr<Conclusion> Verify(const Proposal& proposal);

  // These two need Begin to have found something to repair.
  absl::StatusOr<EngineContext> AssignRepair();
  const Feedback& feedback() const { return feedback_; }

  // With KEEP_WORKSPACES, the last workspace in which tests ran.
  std::optional<Workspace> TakeLastWorkspace() { return std::move(last_workspace_); }

 private:
  // These two give a conclusion if the install failed.
  absl::StatusOr<std::optional<Conclusion>> InstallSource();
  absl::StatusOr<std::optional<Conclusion>> Reinstall(Tree patched, PreparedTree& candidate);
  absl::StatusOr<TestOutcome> TestBaseline();
  absl::StatusOr<TestOutcome> RunTests(const PreparedTree& subject);
  absl::Status RecordTests(const TestOutcome& outcome);
  // The plain source, installed with no sight of the hidden tests.
  absl::StatusOr<PreparedTree> SubjectForEngine();
  const Protection& ProtectionForEngine() const;
  absl::StatusOr<Conclusion> VerifyKept(const Change& change);
  // The protected source files that the candidate's commands changed and the baseline's did not.
  std::vector<std::string> ProtectedAmong(const std::set<std::string>& touched) const;
  // `step` is null unless the build was started early.
  absl::StatusOr<Conclusion> Build(const PreparedTree& subject, StepPtr<v1::CommandResult> step,
                                   Conclusion passed);
  absl::StatusOr<bool> BaselineBuilds(v1::Attempt& attempt);
  void NoteFeedback(const Conclusion& conclusion);
  absl::Status EndTestAttempt(bool passed);
  bool HasBuild() const;

  const Job& job_;
  const Grading& grading_;
  const HiddenTests& hidden_;
  // With the hidden tests in it.
  const Tree& source_;
  Steps& steps_;
  Journal& journal_;
  const std::vector<std::string> targets_;

  // These five are set by Begin.
  Tested baseline_;
  LastOutput baseline_last_output_;
  std::set<std::string> generated_;
  std::set<std::string> touched_by_baseline_;
  std::optional<Protection> protection_;
  // Of the plain source. The second is set only if there are hidden tests.
  const Project plain_project_;
  std::optional<Protection> plain_protection_;
  // The latest attempt that ran tests.
  v1::Attempt test_attempt_;
  LastOutput last_output_;
  Feedback feedback_;
  std::optional<Workspace> last_workspace_;
};

}  // namespace fixrunner::orchestrator
