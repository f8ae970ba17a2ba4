#pragma once

#include <map>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "fixrunner/v1/run.pb.h"

// What agents/agents.toml says. That file explains the fields.

namespace fixrunner::orchestrator {

struct AgentApi {
  std::string name;
  std::string key_variable;
  std::string url_variable;
  std::string vendor_url;
  std::vector<std::string> model_prefixes;
};

struct AgentRecipe {
  std::string name;
  std::string package;
  std::string version;
  std::string toolchain;
  std::string toolchain_version;
  std::vector<AgentApi> apis;
  std::string install;
  std::string start;
  std::map<std::string, std::string> environment;
  std::vector<std::string> tuned_by;
  std::vector<std::string> shown;
  std::map<std::string, std::vector<std::string>> usage;
};

// In the order of their names.
const std::vector<AgentRecipe>& AgentRecipes();
// Null unless the command is just the name of one.
const AgentRecipe* RecipeOf(const v1::Argv& command);

// The text of a file in agents/, which the build embeds.
absl::string_view AgentsText(absl::string_view name);

}  // namespace fixrunner::orchestrator
