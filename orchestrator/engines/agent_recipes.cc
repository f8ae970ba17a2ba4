#include "orchestrator/engines/agent_recipes.h"

#include <toml++/toml.h>

#include <algorithm>

namespace fixrunner::orchestrator {
namespace {

using TomlField = toml::node_view<const toml::node>;

std::vector<std::string> TextsOf(TomlField list) {
  std::vector<std::string> texts;
  for (size_t i = 0; list[i]; ++i) texts.push_back(list[i].ref<std::string>());
  return texts;
}

AgentRecipe ReadRecipe(const toml::table& file, const std::string& name) {
  const TomlField agent = file["agents"][name];
  AgentRecipe recipe{.name = name,
                     .package = agent["package"].ref<std::string>(),
                     .version = agent["version"].ref<std::string>(),
                     .toolchain = agent["toolchain"]["name"].ref<std::string>(),
                     .toolchain_version = agent["toolchain"]["version"].ref<std::string>(),
                     .install = agent["install"].ref<std::string>(),
                     .start = agent["start"].ref<std::string>(),
                     .tuned_by = TextsOf(agent["tuned_by"]),
                     .shown = TextsOf(agent["shown"])};
  for (const std::string& api_name : TextsOf(agent["apis"])) {
    const TomlField api = file["apis"][api_name];
    recipe.apis.push_back({api_name, api["key"].ref<std::string>(), api["url"].ref<std::string>(),
                           api["vendor"].ref<std::string>(), TextsOf(api["models"])});
  }
  for (const auto& [variable, value] : agent["env"].ref<toml::table>()) {
    recipe.environment.emplace(variable.str(), value.ref<std::string>());
  }
  for (const auto& [count, fields] : agent["usage"].ref<toml::table>()) {
    recipe.usage.emplace(count.str(), TextsOf(TomlField(fields)));
  }
  return recipe;
}

}  // namespace

const std::vector<AgentRecipe>& AgentRecipes() {
  static const auto& recipes = *[] {
    const toml::table file = toml::parse(std::string(AgentsText("agents.toml")));
    auto* all = new std::vector<AgentRecipe>;
    for (const auto& [name, agent] : file["agents"].ref<toml::table>()) {
      all->push_back(ReadRecipe(file, std::string(name.str())));
    }
    return all;
  }();
  return recipes;
}

const AgentRecipe* RecipeOf(const v1::Argv& command) {
  if (command.words_size() != 1) return nullptr;
  const auto found = std::ranges::find(AgentRecipes(), command.words(0), &AgentRecipe::name);
  return found == AgentRecipes().end() ? nullptr : &*found;
}

}  // namespace fixrunner::orchestrator
