#include "orchestrator/ecosystems/detection.h"
#include "orchestrator/runs/checks/checks.h"
#include "orchestrator/swebench/set_up.h"

namespace fixrunner::orchestrator {

// Begins the candidate's attempt, and installs again if the change touches what the install saw.
absl::Status Reinstall(Verification& state) {
  const Baseline& baseline = state.baseline;
  ASSIGN_OR_RETURN(state.attempt, state.journal.Begin(v1::PHASE_AFTER_PATCH));
  state.candidate.add_attempt_numbers(state.attempt.number());
  state.prepared = baseline.prepared;
  state.prepared.files = state.change;
  const Tree& source = baseline.hidden.tree();
  const v1::Argv& install = state.steps.project().commands.install();
  if (install.words().empty()) return absl::OkStatus();
  Tree patched = WithChange(source, state.change);
  if (!MustRepeatInstall(source, patched, install, state.steps.task().request().directory()) ||
      LeavesRowInstallAlone(state.steps.task(), state.change)) {
    return absl::OkStatus();
  }

  ASSIGN_OR_RETURN(Installation installation, state.steps.Install(std::move(patched))->Take());
  state.command = *installation.command;
  RETURN_IF_ERROR(state.journal.AddCheck(state.attempt, v1::Check::KIND_REINSTALL, state.command));
  RETURN_IF_ERROR(CheckForFault("install", state.command.exit(), /*patched=*/true));
  if (installation.failed()) {
    return state.Reject(v1::VERDICT_INSTALL_FAILED,
                        "With the patch the " + installation.DescribeFailure());
  }
  // A patch may not add protected files by way of the install either. But an allowed change to a
  // manifest rightly brings a new lockfile and new dependencies.
  if (!state.steps.task().request().allow().empty()) installation.touched.clear();
  state.prepared.files.clear();
  for (const std::string& path : installation.touched) {
    const bool is_new = !source.contains(path) && !baseline.touched.contains(path);
    if (is_new && baseline.protection.Covers(path))
      state.prepared.files.emplace(path, std::nullopt);
  }
  state.prepared.installation = std::make_shared<Installation>(std::move(installation));
  return absl::OkStatus();
}

}  // namespace fixrunner::orchestrator
