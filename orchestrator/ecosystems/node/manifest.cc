#include "orchestrator/ecosystems/node/manifest.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "common/lenient_json.h"
#include "orchestrator/ecosystems/glob.h"
#include "orchestrator/ecosystems/source_text.h"

namespace fixrunner::orchestrator {
namespace {

// As `test`, `npm:test`, `test:*` or `/^test:.*/`, which are the forms that script runners take.
bool NamesScript(absl::string_view word, absl::string_view script) {
  word = absl::StripPrefix(absl::StripPrefix(word, "npm:"), "/^");
  const size_t star = word.find('*');
  if (star == word.npos) return word == script;
  const absl::string_view start = absl::StripSuffix(word.substr(0, star), ".");
  return !start.empty() && absl::StartsWith(script, start);
}

// The items of the list `packages`, whether it is a block or in brackets.
Words PnpmPatterns(absl::string_view yaml) {
  static const LazyRE2 kList = {R"((?m)^packages\s*:((?:.*)(?:\r?\n(?:[ \t#-].*)?)*))"};
  static const LazyRE2 kItem = {R"re(#.*|"([^"]*)"|'([^']*)'|([^\s,\[\]"'#-][^\s,\[\]]*))re"};
  Words patterns;
  const std::optional<Captures> list = FirstMatch(yaml, *kList);
  for (const Captures& item : EveryMatch(list ? (*list)[1] : "", *kItem)) {
    std::string pattern = absl::StrCat(item[1], item[2], item[3]);
    if (!pattern.empty()) patterns.push_back(std::move(pattern));
  }
  return patterns;
}

Words MemberPatterns(const Tree& tree, const PackageJson& root) {
  Words patterns = PnpmPatterns(TextOf(tree, "pnpm-workspace.yaml"));
  const nlohmann::json& listed = root.At("workspaces");
  for (const nlohmann::json& one : listed.is_object() ? lenient::At(listed, "packages") : listed) {
    if (one.is_string()) patterns.push_back(one.get<std::string>());
  }
  return patterns;
}

}  // namespace

PackageJson::PackageJson(const Tree& tree, absl::string_view folder)
    : folder_(folder), json_(lenient::ParseObject(TextOf(tree, PathIn(folder, "package.json")))) {}

const std::string& PackageJson::name() const { return lenient::TextAt(json_, "name"); }

const nlohmann::json& PackageJson::At(const char* key) const { return lenient::At(json_, key); }

Words PackageJson::NamesIn(const char* section) const {
  Words names;
  if (!At(section).is_object()) return names;
  for (const auto& item : At(section).items()) {
    if (item.value().is_string()) names.push_back(item.key());
  }
  return names;
}

bool PackageJson::DependsOn(const std::string& package) const {
  return std::ranges::any_of(kDependencyFields,
                             [&](const char* field) { return At(field).contains(package); });
}

const std::string& PackageJson::Script(const std::string& name) const {
  return lenient::TextAt(At("scripts"), name.c_str());
}

std::map<std::string, std::string> PackageJson::ScriptsBehind(Words names) const {
  const Words known = NamesIn("scripts");
  std::map<std::string, std::string> scripts;
  while (!names.empty()) {
    const std::string name = std::move(names.back());
    names.pop_back();
    if (Script(name).empty() || !scripts.emplace(name, Script(name)).second) continue;
    names.insert(names.end(), {"pre" + name, "post" + name});
    for (const absl::string_view word : absl::StrSplit(Script(name), absl::ByAnyChar(" ;&|'\""))) {
      std::ranges::copy_if(known, std::back_inserter(names),
                           [&](const std::string& script) { return NamesScript(word, script); });
    }
  }
  return scripts;
}

const Words& InstallScriptNames() {
  static const Words names = {"preinstall",  "install",      "postinstall",
                              "prepublish",  "preprepare",   "prepare",
                              "postprepare", "dependencies", "pnpm:devPreinstall"};
  return names;
}

std::vector<PackageJson> WorkspaceMembers(const Tree& tree, const PackageJson& root) {
  GlobSet included;
  GlobSet excluded;
  excluded.Add("node_modules");
  for (absl::string_view pattern : MemberPatterns(tree, root)) {
    GlobSet& globs = absl::ConsumePrefix(&pattern, "!") ? excluded : included;
    pattern = absl::StripSuffix(absl::StripPrefix(pattern, "./"), "/");
    globs.Add(absl::StrCat("/", pattern, "/package.json"));
  }
  std::vector<PackageJson> members;
  for (const auto& [path, file] : tree) {
    if (absl::EndsWith(path, "/package.json") && included.Matches(path) &&
        !excluded.Matches(path)) {
      members.emplace_back(tree, FolderOf(path));
    }
  }
  return members;
}

bool ManifestsMention(const Tree& tree, absl::string_view text) {
  return std::ranges::any_of(tree, [&](const auto& entry) {
    return BaseName(entry.first) == "package.json" &&
           absl::StrContains(entry.second.content(), text);
  });
}

}  // namespace fixrunner::orchestrator
