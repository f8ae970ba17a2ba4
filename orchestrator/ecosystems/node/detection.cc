#include <re2/re2.h>

#include <algorithm>
#include <filesystem>
#include <nlohmann/json.hpp>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "common/lenient_json.h"
#include "orchestrator/ecosystems/ecosystem.h"
#include "orchestrator/ecosystems/node/toolchain_pins.h"
#include "orchestrator/ecosystems/source_text.h"

namespace fixrunner::orchestrator {
namespace {

using lenient::At;
using lenient::TextAt;
using nlohmann::json;

constexpr const char* kDependencyFields[] = {"dependencies", "devDependencies",
                                             "optionalDependencies", "peerDependencies"};

// Not an object if the file is missing or malformed. The install then says what is wrong with it.
json ReadJson(const Tree& tree, absl::string_view path) {
  return lenient::ParseObject(TextOf(tree, path));
}

std::string AsText(const json& value) { return value.is_string() ? value.get<std::string>() : ""; }

// The root's manifest, and in a workspace all that may be members.
Tree Packages(const Tree& tree, const json& root) {
  const bool has_members = root.contains("workspaces") || tree.contains("pnpm-workspace.yaml");
  return FilesMatching(tree, has_members ? R"((.*/)?package\.json)" : R"(package\.json)");
}

absl::string_view LockfileOf(const Tree& tree, absl::string_view manager) {
  if (manager == "pnpm") return "pnpm-lock.yaml";
  if (manager == "yarn") return "yarn.lock";
  return tree.contains("npm-shrinkwrap.json") ? "npm-shrinkwrap.json" : "package-lock.json";
}

std::string ManagerOf(const Tree& tree, const json& manifest) {
  // With none of these, as in a published package, npm does as well and comes with Node.
  constexpr const char* kManagerFiles =
      R"(package-lock\.json|npm-shrinkwrap\.json|yarn\.lock|\.yarnrc\.yml|)"
      R"(pnpm-(lock|workspace)\.yaml)";
  if (!manifest.contains("workspaces") && FilesMatching(tree, kManagerFiles).empty()) return "npm";
  for (const char* manager : {"npm", "pnpm", "yarn"}) {
    if (TextAt(manifest, "packageManager").starts_with(absl::StrCat(manager, "@"))) {
      return manager;
    }
  }
  for (const char* manager : {"pnpm", "npm", "yarn"}) {
    if (FindFile(tree, LockfileOf(tree, manager)) != nullptr) return manager;
  }
  if (tree.contains("pnpm-workspace.yaml")) return "pnpm";
  return tree.contains(".yarnrc.yml") ? "yarn" : "npm";
}

// Whether the lockfile's record of a package asks for what its manifest does.
bool Agree(const json& manifest, const json& record) {
  for (const char* field : kDependencyFields) {
    const json& wanted = At(manifest, field);
    const json& locked = At(record, field);
    if (wanted.size() != locked.size()) return false;
    for (const auto& [name, range] : wanted.items()) {
      if (!locked.contains(name) || TextAt(locked, name.c_str()) != AsText(range)) return false;
    }
  }
  return true;
}

// `npm ci` refuses a lockfile that is out of date.
bool NpmLockfileIsCurrent(const Tree& tree, const json& root) {
  const json lockfile = ReadJson(tree, LockfileOf(tree, "npm"));
  const json& records = At(lockfile, "packages");
  for (const auto& [path, file] : Packages(tree, root)) {
    const json& record = At(records, std::filesystem::path(path).parent_path().c_str());
    if (!record.is_object() || !Agree(ReadJson(tree, path), record)) return false;
  }
  return true;
}

// Under CI=1, pnpm and later Yarn would refuse a lockfile that is out of date. With no lockfile,
// --prefer-offline would resolve versions from a stale index.
Words InstallOf(const Tree& tree, const json& manifest, const std::string& manager) {
  if (manager == "npm") {
    if (NpmLockfileIsCurrent(tree, manifest)) return {"npm", "ci", "--prefer-offline"};
    return {"npm", "install"};
  }
  if (manager == "pnpm") return {"pnpm", "install", "--no-frozen-lockfile"};
  const bool is_berry = tree.contains(".yarnrc.yml") ||
                        absl::StrContains(TextOf(tree, "yarn.lock"), "__metadata:") ||
                        HasMatch(TextAt(manifest, "packageManager"), "^yarn@[2-9]");
  return {"yarn", "install", is_berry ? "--no-immutable" : "--non-interactive"};
}

bool IsPlainInstall(const Words& install) {
  static const LazyRE2 kVerb = {"ci|clean-install|install|i"};
  static const LazyRE2 kFlag = {
      "--(no-)?(audit|fund|progress|save|package-lock|frozen-lockfile|pure-lockfile|immutable|"
      "offline|prefer-offline|non-interactive|legacy-peer-deps|force|silent|quiet|production|"
      "ignore-scripts|ignore-engines)|--(include|omit|loglevel|registry)=.*"};
  if (install[0] != "npm" && install[0] != "pnpm" && install[0] != "yarn") return false;
  const bool has_verb = install.size() > 1 && RE2::FullMatch(install[1], *kVerb);
  return (has_verb || install[0] == "yarn") &&
         std::all_of(install.begin() + (has_verb ? 2 : 1), install.end(),
                     [](const std::string& word) { return RE2::FullMatch(word, *kFlag); });
}

bool RunsScripts(const Tree& tree, const std::string& path, const json& manifest) {
  for (const char* name : {"preinstall", "install", "postinstall", "prepublish", "preprepare",
                           "prepare", "postprepare", "dependencies", "pnpm:devPreinstall"}) {
    const std::string script = TextAt(At(manifest, "scripts"), name);
    // Husky only sets up git hooks, and does nothing where there is no .git.
    if (!script.empty() && script != "husky" && script != "husky install") return true;
  }
  // Their own install scripts generate code from the project's sources.
  for (const char* field : kDependencyFields) {
    for (const char* name : {"@prisma/client", "@sveltejs/kit"}) {
      if (At(manifest, field).contains(name)) return true;
    }
  }
  return tree.contains(std::filesystem::path(path).replace_filename("binding.gyp").native());
}

// Whether a dependency comes from the tree, or is patched from it.
bool TakesLocalFiles(const json& manifest) {
  static const LazyRE2 kLocal = {
      R"(^(file|link|portal|patch|exec|git\+file):|^[.~]*/|^\.\.?$|^[^:]*\.(tgz|tar|tar\.gz)$)"};
  std::vector<const json*> pending;
  for (const char* field : kDependencyFields) pending.push_back(&At(manifest, field));
  for (const json* parent : {&manifest, &At(manifest, "pnpm")}) {
    pending.push_back(&At(*parent, "overrides"));
    pending.push_back(&At(*parent, "resolutions"));
  }
  while (!pending.empty()) {
    const json& value = *pending.back();
    pending.pop_back();
    if (RE2::PartialMatch(AsText(value), *kLocal)) return true;
    if (!value.is_object()) continue;
    for (const json& inner : value) pending.push_back(&inner);
  }
  return manifest.contains("dependenciesMeta") ||
         At(manifest, "pnpm").contains("patchedDependencies");
}

// Whether the package manager's settings name files that are not among the manifests.
bool SettingsReachSources(const Tree& tree) {
  constexpr const char* kReaching =
      R"((?i)(ca|cert|key|pnpm)-?file|script-?shell|node-?options|offline-mirror|cache-?folder|)"
      R"(patched-?dependencies|inject|\b(file|link):|path\b[\s:="']+(\./)?([^.\s:="']|\.[^y/]))";
  for (const char* name : {".npmrc", ".yarnrc", ".yarnrc.yml", "pnpm-workspace.yaml"}) {
    if (HasMatch(TextOf(tree, name), kReaching)) return true;
  }
  return tree.contains(".pnpmfile.cjs") || tree.contains(".pnpmfile.mjs");
}

// A member's programs are linked and made executable, if they exist.
void AddPrograms(const Tree& tree, const std::string& path, const json& manifest,
                 InstallNeeds& needs) {
  if (At(manifest, "directories").contains("bin")) needs.sources = SourceUse::kBuilds;
  for (const json& program : At(manifest, "bin")) {
    needs.sources = std::max(needs.sources, SourceUse::kReads);
    const std::string target =
        (std::filesystem::path(path).parent_path() / AsText(program)).lexically_normal();
    if (const File* file = FindFile(tree, target)) needs.manifests.emplace(target, *file);
  }
}

std::optional<ProjectCommands> DetectNode(const Tree& tree) {
  if (!tree.contains("package.json")) return std::nullopt;
  const json manifest = ReadJson(tree, "package.json");
  const std::string manager = ManagerOf(tree, manifest);
  ProjectCommands commands{.install = InstallOf(tree, manifest, manager)};
  const std::string test = TextAt(At(manifest, "scripts"), "test");
  if (!manifest.is_object() || (!test.empty() && !absl::StrContains(test, "no test specified"))) {
    commands.test = {manager, "test"};
  }
  if (!TextAt(At(manifest, "scripts"), "build").empty()) commands.build = {manager, "run", "build"};
  return commands;
}

std::optional<InstallNeeds> NeedsOfNode(const Tree& tree, const Words& install) {
  if (!IsPlainInstall(install)) return std::nullopt;
  InstallNeeds needs{
      .manifests = FilesMatching(
          tree, R"((.*/)?\.npmrc|package-lock\.json|npm-shrinkwrap\.json|yarn\.lock|)"
                R"(pnpm-(lock|workspace)\.yaml|\.yarnrc(\.yml)?|\.yarn/.*|\.nvmrc|\.node-version)"),
      .sources = SettingsReachSources(tree) ? SourceUse::kBuilds : SourceUse::kNone,
      .pinned = FindFile(tree, LockfileOf(tree, install[0])) != nullptr &&
                std::count(install.begin(), install.end(), "--no-package-lock") == 0};
  const bool ignores_scripts = std::count(install.begin(), install.end(), "--ignore-scripts") > 0;
  for (const auto& [path, file] : Packages(tree, ReadJson(tree, "package.json"))) {
    needs.manifests.emplace(path, file);
    const json manifest = ReadJson(tree, path);
    if (path != "package.json") AddPrograms(tree, path, manifest, needs);
    if (TakesLocalFiles(manifest) || (!ignores_scripts && RunsScripts(tree, path, manifest))) {
      needs.sources = SourceUse::kBuilds;
    }
  }
  return needs;
}

const RegisterEcosystem kNode({
    .kinds = {"npm", "pnpm", "yarn"},
    .test_programs = "^(npm|npx|node|pnpm|yarn)$",
    .detect = DetectNode,
    .install_needs = NeedsOfNode,
    .toolchains = NodeToolchains,
    .detection_order = 10,
    .listing_order = 10,
    .test_settings = {"package.json"},
    .extensions = {".js", ".cjs", ".mjs", ".jsx", ".ts", ".cts", ".mts", ".tsx"},
    .import_keywords = {"import", "require", "from"},
    .entry_modules = {"index"},
    .dependency_paths = {"node_modules/"},
});

}  // namespace
}  // namespace fixrunner::orchestrator
