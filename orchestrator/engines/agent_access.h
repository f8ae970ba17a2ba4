#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "common/settings.h"
#include "orchestrator/engines/agent_recipes.h"
#include "orchestrator/engines/secrets.h"

namespace fixrunner::orchestrator {

// All that a named agent is granted.
struct AgentGrant {
  // Empty: the agent chooses.
  std::string model;
  // `host:port`.
  std::string server;
  // With its key.
  KeyValues environment;
};

// Chooses the API, server, key and model of named agents. A key goes only to the server that it was
// given for.
class AgentAccess {
 public:
  // With no key.
  AgentAccess() = default;
  explicit AgentAccess(const Settings& settings);

  // `model` may be empty. Given the grant's own model, it gives the same grant.
  // FAILED_PRECONDITION names the variable that is missing or wrong.
  absl::StatusOr<AgentGrant> GrantFor(const AgentRecipe& agent, const std::string& model) const;
  void AddKeysTo(Secrets& secrets) const;
  bool HasAgentEnv() const { return !agent_env_.empty(); }

 private:
  struct Server {
    std::string url;
    std::string key;
  };

  std::string Variable(const std::string& name) const;
  Server ServerOf(const AgentApi& api) const;
  const AgentApi& ApiFor(const AgentRecipe& agent, const std::string& model) const;

  KeyValues agent_env_;
  // The orchestrator's settings.
  KeyValues settings_;
};

}  // namespace fixrunner::orchestrator
