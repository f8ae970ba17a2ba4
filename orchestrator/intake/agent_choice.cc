#include "orchestrator/intake/agent_choice.h"

#include <algorithm>
#include <array>

#include "absl/strings/str_join.h"
#include "common/status.h"

namespace fixrunner::orchestrator {
namespace {

bool HasExecutorGrants(const v1::DescribeResponse& executor) {
  return std::ranges::any_of(
      std::array{Setting::kAgentReadOnlyPaths, Setting::kAgentAllowedHosts}, [&](Setting grant) {
        const auto found = executor.settings().find(std::string(InfoOf(grant).key));
        return found != executor.settings().end() && !found->second.empty();
      });
}

// The operator has a program of that name, and has set it up as an agent.
bool IsOperatorsOwn(
    const v1::RunRequest& request, const AgentAccess& access, const Policy& policy,
    const std::function<v1::DescribeResponse(const v1::DescribeRequest&)>& describe) {
  const std::string& program = request.agent().words(0);
  if (!policy.is_owner && std::ranges::count(policy.allowed_programs, program) == 0) return false;
  v1::DescribeRequest question;
  question.add_programs(program);
  question.set_as_agent(true);
  const v1::DescribeResponse executor = describe(question);
  const bool is_missing = std::ranges::any_of(executor.runners(), [&](const auto& runner) {
    return runner.runner() == request.runner() && !runner.missing_programs().empty();
  });
  return !is_missing && (!policy.is_owner || access.HasAgentEnv() || HasExecutorGrants(executor));
}

}  // namespace

absl::StatusOr<std::string> AdmitNamedAgent(const AgentRecipe& agent, const std::string& model,
                                            const AgentAccess& access, const Policy& policy) {
  if (!policy.starts_named_agents) {
    return absl::PermissionDeniedError(
        agent.name +
        " would be given this server's model key, which its client could then read; "
        "NETWORK_AGENT_GRANTS=all allows that");
  }
  ASSIGN_OR_RETURN(const AgentGrant grant, access.GrantFor(agent, model));
  return grant.model;
}

absl::Status SettleAgent(
    stored::Task& task, const AgentAccess& access, const Policy& policy,
    const std::function<v1::DescribeResponse(const v1::DescribeRequest&)>& describe) {
  v1::RunRequest& request = *task.mutable_request();
  if (request.agent().words().empty()) return absl::OkStatus();
  const AgentRecipe* agent = RecipeOf(request.agent());
  // No command line takes a model, so one with a model can only be a name.
  if (agent != nullptr &&
      (!request.model().empty() || !IsOperatorsOwn(request, access, policy, describe))) {
    ASSIGN_OR_RETURN(*request.mutable_model(),
                     AdmitNamedAgent(*agent, request.model(), access, policy));
    task.set_named_agent(true);
    return absl::OkStatus();
  }
  task.set_withhold_grants(!policy.grants_to_commands);
  if (request.model().empty()) return absl::OkStatus();
  const auto name = [](std::string* out, const AgentRecipe& one) { *out += one.name; };
  return Invalid("an agent's command takes no model. These agents do: ",
                 absl::StrJoin(AgentRecipes(), ", ", name));
}

}  // namespace fixrunner::orchestrator
