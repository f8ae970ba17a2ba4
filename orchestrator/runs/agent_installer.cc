#include "orchestrator/runs/agent_installer.h"

#include "absl/strings/str_cat.h"
#include "common/ids.h"
#include "common/status.h"
#include "orchestrator/ecosystems/pin_files.h"
#include "orchestrator/engines/agent_recipes.h"
#include "orchestrator/runs/setup_failure.h"
#include "orchestrator/verdict/judge.h"
#include "orchestrator/verdict/wording.h"

namespace fixrunner::orchestrator {
namespace {

constexpr int kAgentInstallSeconds = 30 * 60;
constexpr size_t kAgentInstallLogBytes = 64'000;

absl::Status InstallAgentIn(const std::string& folder, const AgentRecipe& agent,
                            Workspace& workspace, const AnnounceDownload& announce) {
  const std::string what = absl::StrCat(agent.package, " ", agent.version);
  announce(what);
  const std::string script = "mkdir -p \"$1\"\ncd \"$1\"\n" + agent.install;
  Command command{.argv = ArgvOf({"sh", "-ec", script, "sh", folder}),
                  .environment = agent.environment,
                  .timeout_seconds = kAgentInstallSeconds,
                  .install_network = true};
  command.environment.insert({{"PACKAGE", agent.package}, {"VERSION", agent.version}});
  CommandLog log(kAgentInstallLogBytes);
  ASSIGN_OR_RETURN(const v1::CommandResult result, workspace.Run(command, log));
  if (Succeeded(result.exit())) return absl::OkStatus();
  const SetUpFailure failure = ExplainFailure(result);
  // Other advice is about the project's own toolchain and commands.
  return FailedPrecondition(
      "The install of ", what, " ", DescribeExit(result.exit()), ".",
      result.exit().refused_hosts().empty() ? SetUpFailure{failure.cause}.Text() : failure.Text());
}

// Leaves its toolchains in `installed`.
absl::StatusOr<v1::Placement> PlaceAgent(const WorkspaceFactory& project, const AgentRecipe& agent,
                                         const AnnounceDownload& announce,
                                         const std::stop_token& stop, InstalledAgent& installed) {
  v1::ChooseToolchainsRequest request;
  request.set_runner(project.placement().runner());
  request.set_fetched_only(!project.placement().image_id().empty());
  *request.add_needs() =
      MakeToolchainNeed(agent.toolchain, {agent.toolchain_version, agent.name}, /*optional=*/true);
  ASSIGN_OR_RETURN(const v1::ToolchainChoice choice,
                   project.executor().ChooseToolchains(request, announce, stop));
  installed.toolchains = Lease(project.executor(), choice.lease());
  // The failure of a need that is not optional would advise a change to the project's toolchain.
  if (!choice.warnings().empty()) {
    const std::string& warning = choice.warnings(0);
    return FailedPrecondition(warning.substr(0, warning.rfind(" The run ")));
  }
  v1::Placement placement;
  placement.set_runner(request.runner());
  placement.set_label(project.placement().label());
  *placement.mutable_toolchains() = *installed.grants.mutable_toolchains() = choice.toolchains();
  return placement;
}

}  // namespace

absl::StatusOr<InstalledAgent> InstallAgent(const Steps& steps, const AgentRecipe& agent,
                                            Workspace& workspace,
                                            const AnnounceDownload& announce) {
  const WorkspaceFactory& project = steps.workspaces();
  InstalledAgent installed;
  if (project.placement().runner() == v1::RUNNER_TENSORLAKE) {
    const std::string folder = workspace.info().scratch_path() + "/agent";
    RETURN_IF_ERROR(InstallAgentIn(folder, agent, workspace, announce));
    installed.environment["FIXRUNNER_AGENT"] = folder;
    return installed;
  }

  const std::string key =
      Digest().Add("agent").Add(agent.package).Add(agent.version).Add(agent.install).Hex();
  const KeyLocks::Hold turn =
      steps.install_locks().Lock(project.executor_address() + key, steps.stop());
  if (turn == nullptr) return absl::CancelledError();
  ASSIGN_OR_RETURN(v1::Placement placement,
                   PlaceAgent(project, agent, announce, steps.stop(), installed));
  WorkspaceFactory own(project.executor(), std::move(placement),
                       [](v1::Isolation) { return absl::OkStatus(); });
  ASSIGN_OR_RETURN(CachedSnapshot cached, own.FindSnapshot(key, steps.stop()));
  installed.snapshot = std::move(cached.lease);
  if (installed.snapshot.id().empty()) {
    ASSIGN_OR_RETURN(Workspace empty, own.Fork(Lease(), {}, steps.stop()));
    RETURN_IF_ERROR(InstallAgentIn(".", agent, empty, announce));
    v1::SnapshotRequest request;
    request.set_key(key);
    ASSIGN_OR_RETURN(installed.snapshot, std::move(empty).Snapshot(std::move(request)));
  }
  installed.grants.set_snapshot_lease_id(installed.snapshot.id());
  return installed;
}

}  // namespace fixrunner::orchestrator
