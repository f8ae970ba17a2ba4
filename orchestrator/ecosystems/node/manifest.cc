#include "orchestrator/ecosystems/node/manifest.h"

#include <map>
#include <nlohmann/json.hpp>

#include "absl/strings/match.h"
#include "absl/strings/str_split.h"

namespace fixrunner::orchestrator {
namespace {

using Json = nlohmann::json;

// Keeps `dump`, which recurses, within the stack.
constexpr int kMaxDepth = 32;

std::map<std::string, std::string, std::less<>> TextsOf(const Json& manifest, const char* section) {
  std::map<std::string, std::string, std::less<>> texts;
  if (!manifest.contains(section)) return texts;
  for (const auto& item : manifest[section].items()) {
    if (item.value().is_string()) texts.emplace(item.key(), item.value());
  }
  return texts;
}

std::vector<std::string> NamesOf(const Json& manifest, const char* section) {
  std::vector<std::string> names;
  for (const auto& [name, version] : TextsOf(manifest, section)) names.push_back(name);
  return names;
}

std::vector<std::string> TestScripts(const Json& manifest) {
  auto unused = TextsOf(manifest, "scripts");
  std::vector<std::string> commands;
  const auto use = [&](absl::string_view name) {
    const auto script = unused.find(name);
    if (script != unused.end()) commands.push_back(std::move(unused.extract(script).mapped()));
  };
  for (const std::string& name : NamesOf(manifest, "scripts")) {
    if (absl::StrContains(name, "test")) use(name);
  }
  for (size_t next = 0; next < commands.size(); ++next) {
    const std::vector<std::string> words =
        absl::StrSplit(commands[next], absl::ByAnyChar(" ;&|'\""));
    for (const std::string& word : words) {
      // What builds the code is not part of its tests.
      if (!absl::StrContains(word, "build")) use(word);
    }
  }
  return commands;
}

}  // namespace

JsManifest ParseManifest(absl::string_view text) {
  const auto is_shallow = [](int depth, Json::parse_event_t, Json&) { return depth < kMaxDepth; };
  const Json json = Json::parse(text.begin(), text.end(), is_shallow, /*allow_exceptions=*/false);
  JsManifest manifest{.dependencies = NamesOf(json, "dependencies"),
                      .dev_dependencies = NamesOf(json, "devDependencies"),
                      .test_scripts = TestScripts(json)};
  for (const char* section : {"jest", "mocha", "ava", "tap", "babel"}) {
    if (json.contains(section)) manifest.runner_settings += json[section].dump(1);
  }
  return manifest;
}

}  // namespace fixrunner::orchestrator
