#include "executor/local/execution.h"

#include <algorithm>
#include <cmath>

#include "absl/cleanup/cleanup.h"
#include "common/status.h"
#include "executor/local/login_setup.h"
#include "executor/machine/home_layout.h"
#include "executor/process/command.h"
#include "executor/process/cpu_share.h"
#include "executor/process/seccomp_filter.h"
#include "executor/proxy/install_proxy.h"

namespace fixrunner::executor {
namespace {

std::vector<std::string> AgentHostsOf(const LocalHost& host, const v1::ExecuteRequest& request) {
  if (!request.has_named_agent()) return host.settings.List(Setting::kAgentAllowedHosts);
  return {request.named_agent().hosts().begin(), request.named_agent().hosts().end()};
}

ToolchainAdditions WithAgent(ToolchainAdditions project, const ToolchainAdditions& agent) {
  for (const Mount& mount : agent.mounts) {
    if (std::ranges::count(project.mounts, mount) == 0) project.mounts.push_back(mount);
  }
  project.environment.insert(agent.environment.begin(), agent.environment.end());
  return project;
}

CommandNetwork NetworkOf(const LocalHost& host, const v1::ExecuteRequest& request) {
  if (request.has_network() ? request.network().mode() != v1::NetworkRule::MODE_NO_NETWORK
                            : request.install_network()) {
    return CommandNetwork::kInstall;
  }
  if (request.agent_grants() && host.sandboxed()) {
    return AgentHostsOf(host, request).empty() ? CommandNetwork::kNone : CommandNetwork::kAgent;
  }
  if (request.has_network()) return CommandNetwork::kNone;
  const bool shared = !host.sandboxed() || host.settings.Flag(Setting::kLocalTestNetwork);
  return shared ? CommandNetwork::kMachine : CommandNetwork::kNone;
}

ProxyOptions OptionsForInstall(const LocalHost& host, const v1::ExecuteRequest& request) {
  ProxyOptions options = host.machine.proxy_options();
  if (const v1::NetworkRule& rule = request.network();
      rule.mode() == v1::NetworkRule::MODE_ALLOWLIST) {
    options.only_hosts.emplace(rule.allowed_hosts().begin(), rule.allowed_hosts().end());
  }
  if (request.agent_grants() && !AgentHostsOf(host, request).empty()) {
    options.granted = host.machine.AgentProxyOptions(AgentHostsOf(host, request)).rule;
  }
  return options;
}

Limits LimitsFor(const LocalHost& host) {
  Limits limits = LimitsOf(host.settings);
  const int64_t asked = host.placement.resources().memory_mb();
  if (asked > 0 && asked <= limits.memory_mb) {
    limits.memory_mb = asked;
    limits.memory_origin = "the task's memory_mb";
  }
  return limits;
}

absl::StatusOr<v1::Exit> RunInSandbox(const LocalHost& host, const ExecutionSite& site,
                                      const v1::ExecuteRequest& request, std::vector<Mount> mounts,
                                      Command command, const CommandObserver& observer) {
  const CommandNetwork network = NetworkOf(host, request);
  Sandbox sandbox = host.abilities.NewSandbox(site.layers, site.private_folder, std::move(mounts));
  sandbox.shares_network = network == CommandNetwork::kMachine;
  command.sandbox = &sandbox;
  if (host.image) sandbox.image_user = {host.image->user_id, host.image->group_id};
  if (host.image && host.image->user_id == 0) {
    static const auto& for_root = *new auto(BuildSeccompFilter(/*for_root=*/true));
    ASSIGN_OR_RETURN(sandbox.seccomp_filter, for_root);
  }
  const bool is_agent = network == CommandNetwork::kAgent;
  if (network != CommandNetwork::kInstall && !is_agent) return RunCommand(command, observer);

  sandbox.proxy_folder = site.private_folder / "proxy";
  RETURN_IF_ERROR(MakePrivateFolder(sandbox.proxy_folder));
  ProxyOptions options = is_agent ? host.machine.AgentProxyOptions(AgentHostsOf(host, request))
                                  : OptionsForInstall(host, request);
  if (!is_agent)
    RETURN_IF_ERROR(SetUpLogins(host.settings, options, sandbox.mounts, command.environment));
  ASSIGN_OR_RETURN(const std::unique_ptr<InstallProxy> proxy,
                   InstallProxy::Start(options, sandbox.proxy_folder));
  ASSIGN_OR_RETURN(v1::Exit exit, RunCommand(command, observer));
  for (const std::string& refused : proxy->RefusedHosts()) exit.add_refused_hosts(refused);
  return exit;
}

}  // namespace

absl::StatusOr<v1::Exit> ExecuteAt(const LocalHost& host, const ExecutionSite& site,
                                   const v1::ExecuteRequest& request,
                                   const CommandObserver& observer) {
  const CommandNetwork network = NetworkOf(host, request);
  const CommandSite place = {.argv = {request.argv().begin(), request.argv().end()},
                             .repo = site.repo,
                             .home = site.home,
                             .throwaway = kSandboxThrowaway,
                             .network = network,
                             .sandboxed = host.sandboxed(),
                             .is_agent = request.agent_grants() && !request.has_named_agent(),
                             .overlays = host.abilities.overlays.ok(),
                             .toolchains = WithAgent(host.toolchains.additions, site.agent),
                             .whole_image = host.image && host.image->is_whole};
  CommandPlan plan = host.image ? host.machine.PlanInImage(place, host.image->environment)
                                : host.machine.Plan(place);
  const double cpus = host.placement.resources().cpus();
  const CpuShare share(cpus > 0 && cpus < CPU_SETSIZE ? static_cast<int>(std::ceil(cpus)) : 0);
  Command command = {.argv = std::move(plan.argv),
                     .environment = std::move(plan.environment),
                     .directory = site.repo / request.directory(),
                     .timeout_ms = request.timeout_ms(),
                     .limits = LimitsFor(host),
                     .cpus = share.set(),
                     .disk = &site.disk,
                     .prepare = site.prepare};
  EnterDirectory(site.repo, request.directory(), command.environment);
  if (!host.image)
    command.environment["TMPDIR"] = host.sandboxed() ? kSandboxTmp : site.private_folder;
  for (const auto& [name, value] : request.environment()) command.environment[name] = value;

  ASSIGN_OR_RETURN(std::unique_ptr<Cgroup> cgroup, host.abilities.NewCgroup(command.limits));
  command.cgroup = cgroup.get();
  if (!host.sandboxed()) return RunCommand(command, observer);
  // The sandbox's process 1 has ended all the others, so the cgroup is only an empty folder.
  const absl::Cleanup remove_cgroup = [&] { host.root.DestroyLater(std::move(cgroup)); };
  return RunInSandbox(host, site, request, std::move(plan.mounts), std::move(command), observer);
}

}  // namespace fixrunner::executor
