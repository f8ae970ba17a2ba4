#include "orchestrator/runs/watch_modes.h"

#include <set>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "nlohmann/json.hpp"
#include "orchestrator/ecosystems/source_text.h"

namespace fixrunner::orchestrator {
namespace {

// The test command, and every script of these manifests that it may lead to.
std::string ReachedCommands(const std::vector<nlohmann::json>& manifests, const v1::Argv& test) {
  std::multimap<std::string, std::string> scripts;
  for (const nlohmann::json& manifest : manifests) {
    if (!manifest.contains("scripts")) continue;
    for (const auto& [name, text] : manifest["scripts"].items()) {
      if (text.is_string()) scripts.emplace(name, text.get<std::string>());
    }
  }
  static const LazyRE2 kWord = {R"(([\w:.-]+)(\*?))"};
  std::vector<std::string> reached = {absl::StrJoin(test.words(), " ")};
  if (reached[0] == "npm t") reached[0] = "npm test";
  // What follows `--` goes to the script.
  const size_t dashes = reached[0].find(" -- ");
  const std::string arguments = dashes == std::string::npos ? "" : reached[0].substr(dashes + 3);
  for (size_t i = 0; i < reached.size(); ++i) {
    const std::string command = reached[i];
    for (const Captures& word : EveryMatch(command, *kWord)) {
      std::erase_if(scripts, [&](const auto& script) {
        const bool named =
            word[2].empty() ? script.first == word[1] : absl::StartsWith(script.first, word[1]);
        if (named) reached.push_back(script.second + (i == 0 ? arguments : ""));
        return named;
      });
    }
  }
  return absl::StrJoin(reached, "\n");
}

// From 3.1 on, Vitest watches only on a terminal.
bool NamesOnlyRecentVitest(const std::vector<nlohmann::json>& manifests) {
  static const LazyRE2 kRecent = {R"([\^~>= ]*(3\.[1-9]|[4-9]|[1-9]\d)[^|]*|latest)"};
  std::set<bool> recent;
  for (const nlohmann::json& manifest : manifests) {
    for (const char* kind : {"dependencies", "devDependencies"}) {
      if (!manifest.contains(kind) || !manifest[kind].contains("vitest")) continue;
      const nlohmann::json& range = manifest[kind]["vitest"];
      recent.insert(range.is_string() && RE2::FullMatch(range.get<std::string>(), *kRecent));
    }
  }
  return recent == std::set{true};
}

}  // namespace

bool WatchesUnlessInCi(const Tree& tree, const v1::Argv& test) {
  static const LazyRE2 kRunner = {
      R"((?m)(?:^|[\s/"'])(?:(vitest)|(?:[\w-]+-scripts|craco|react-app-rewired|rescripts|razzle|tsdx|dts) +test)((?:[ "'][^\n&|;]*)?)(?:$|[&|;]))"};
  static const LazyRE2 kRunsOnce = {R"((^| )(run|--run|--no-watch|--watch(All)?[= ]false)\b)"};
  std::vector<nlohmann::json> manifests;
  for (const auto& [path, file] : tree) {
    if (BaseName(path) != "package.json" || absl::StrContains(path, "node_modules/")) continue;
    manifests.push_back(nlohmann::json::parse(TextOf(tree, path), nullptr, false));
  }
  const std::string commands = ReachedCommands(manifests, test);
  return std::ranges::any_of(EveryMatch(commands, *kRunner), [&](const Captures& runner) {
    return !HasMatch(runner[2], *kRunsOnce) &&
           (runner[1].empty() || !NamesOnlyRecentVitest(manifests));
  });
}

}  // namespace fixrunner::orchestrator
