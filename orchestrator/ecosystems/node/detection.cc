#include <re2/re2.h>

#include <algorithm>
#include <filesystem>
#include <nlohmann/json.hpp>

#include "common/lenient_json.h"
#include "orchestrator/ecosystems/ecosystem.h"
#include "orchestrator/ecosystems/node/install_setup.h"
#include "orchestrator/ecosystems/node/test_command.h"
#include "orchestrator/ecosystems/node/toolchain_pins.h"
#include "orchestrator/ecosystems/source_text.h"

namespace fixrunner::orchestrator {
namespace {

using lenient::At;
using lenient::TextAt;
using nlohmann::json;

std::string AsText(const json& value) { return value.is_string() ? value.get<std::string>() : ""; }

// The root's manifest, and in a workspace all that may be members.
std::vector<PackageJson> PossiblePackages(const Tree& tree) {
  std::vector<PackageJson> packages = {PackageJson(tree)};
  if (packages[0].json().contains("workspaces") || tree.contains("pnpm-workspace.yaml")) {
    for (const auto& [path, file] : FilesMatching(tree, R"(.*/package\.json)")) {
      packages.emplace_back(tree, FolderOf(path));
    }
  }
  return packages;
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

Words NpmInstall(const Tree& tree, const PackageJson& root) {
  const json lockfile = lenient::ParseObject(TextOf(tree, LockfileOf(tree, "npm")));
  // It is from npm 6, which neither installed nor enforced peers.
  if (lenient::CountAt(lockfile, "lockfileVersion") == 1) {
    return {"npm", "install", "--legacy-peer-deps"};
  }
  std::vector<PackageJson> packages = WorkspaceMembers(tree, root);
  packages.push_back(root);
  // `npm ci` refuses a lockfile that is out of date.
  const bool is_current = std::ranges::all_of(packages, [&](const PackageJson& package) {
    const json& record = At(At(lockfile, "packages"), package.folder().c_str());
    return record.is_object() && Agree(package.json(), record);
  });
  return is_current ? Words{"npm", "ci", "--prefer-offline"} : Words{"npm", "install"};
}

// Where CI is set, pnpm and later Yarn would refuse a lockfile that is out of date. With no
// lockfile, --prefer-offline would resolve versions from a stale index. Only Yarn 1 refuses a
// dependency for its `engines`.
Words InstallOf(const Tree& tree, const PackageJson& root, const PackageManager& manager) {
  if (manager.program == "npm") return NpmInstall(tree, root);
  if (manager.program == "pnpm") return {"pnpm", "install", "--no-frozen-lockfile"};
  if (manager.program == "bun") return {"bun", "install"};
  if (manager.IsBerry()) return {"yarn", "install", "--no-immutable"};
  return {"yarn", "install", "--non-interactive", "--ignore-engines"};
}

bool IsPlainInstall(const Words& install) {
  static const LazyRE2 kVerb = {"ci|clean-install|install|i"};
  static const LazyRE2 kFlag = {
      "--(no-)?(audit|fund|progress|save|package-lock|frozen-lockfile|pure-lockfile|immutable|"
      "offline|prefer-offline|non-interactive|legacy-peer-deps|force|silent|quiet|production|"
      "ignore-scripts|ignore-engines)|--(include|omit|loglevel|registry)=.*"};
  if (!IsAmong(install[0], "npm pnpm yarn bun")) return false;
  const bool has_verb = install.size() > 1 && RE2::FullMatch(install[1], *kVerb);
  return (has_verb || install[0] == "yarn") &&
         std::all_of(install.begin() + (has_verb ? 2 : 1), install.end(),
                     [](const std::string& word) { return RE2::FullMatch(word, *kFlag); });
}

bool RunsScripts(const Tree& tree, const PackageJson& package) {
  for (const std::string& name : InstallScriptNames()) {
    const std::string& script = package.Script(name);
    // Husky only sets up git hooks.
    if (!script.empty() && script != "husky" && script != "husky install") return true;
  }
  // Their own install scripts generate code from the project's sources.
  return package.DependsOn("@prisma/client") || package.DependsOn("@sveltejs/kit") ||
         tree.contains(PathIn(package.folder(), "binding.gyp"));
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
  return manifest.contains("dependenciesMeta") || manifest.contains("patchedDependencies") ||
         At(manifest, "pnpm").contains("patchedDependencies");
}

// Whether the package manager's settings name files that are not among the manifests.
bool SettingsReachSources(const Tree& tree) {
  constexpr const char* kReaching =
      R"((?i)(ca|cert|key|pnpm)-?file|script-?shell|node-?options|offline-mirror|cache-?folder|)"
      R"(patched-?dependencies|inject|\b(file|link):|path\b[\s:="']+(\./)?([^.\s:="']|\.[^y/]))";
  for (const char* name :
       {".npmrc", ".yarnrc", ".yarnrc.yml", "pnpm-workspace.yaml", "bunfig.toml"}) {
    if (HasMatch(TextOf(tree, name), kReaching)) return true;
  }
  return tree.contains(".pnpmfile.cjs") || tree.contains(".pnpmfile.mjs");
}

// A member's programs are linked and made executable, if they exist.
void AddPrograms(const Tree& tree, const PackageJson& member, InstallNeeds& needs) {
  if (member.At("directories").contains("bin")) needs.sources = SourceUse::kBuilds;
  for (const json& program : member.At("bin")) {
    needs.sources = std::max(needs.sources, SourceUse::kReads);
    const std::string target =
        (std::filesystem::path(member.folder()) / AsText(program)).lexically_normal();
    if (const File* file = FindFile(tree, target)) needs.manifests.emplace(target, *file);
  }
}

std::optional<ProjectCommands> DetectNode(const Tree& tree) {
  if (!tree.contains("package.json")) return std::nullopt;
  const PackageJson root(tree);
  const PackageManager manager = ManagerOf(tree, root);
  ProjectCommands commands{.install = InstallOf(tree, root, manager),
                           .test = NodeTestCommand(tree, root, manager)};
  if (!root.Script("build").empty()) commands.build = {manager.program, "run", "build"};
  return commands;
}

std::optional<InstallNeeds> NeedsOfNode(const Tree& tree, const Words& install) {
  if (!IsPlainInstall(install)) return std::nullopt;
  InstallNeeds needs{
      .manifests = FilesMatching(
          tree,
          R"((.*/)?\.npmrc|package(-lock)?\.json|npm-shrinkwrap\.json|yarn\.lock|bun\.lockb?|)"
          R"(pnpm-(lock|workspace)\.yaml|\.yarnrc(\.yml)?|\.yarn/.*|bunfig\.toml|)"
          R"(\.nvmrc|\.node-version)"),
      .sources = SettingsReachSources(tree) ? SourceUse::kBuilds : SourceUse::kNone,
      .pinned = !LockfileOf(tree, install[0]).empty() &&
                std::count(install.begin(), install.end(), "--no-package-lock") == 0};
  const bool ignores_scripts = std::count(install.begin(), install.end(), "--ignore-scripts") > 0;
  for (const PackageJson& package : PossiblePackages(tree)) {
    if (!package.folder().empty()) {
      const std::string path = PathIn(package.folder(), "package.json");
      needs.manifests.emplace(path, tree.at(path));
      AddPrograms(tree, package, needs);
    }
    if (TakesLocalFiles(package.json()) || (!ignores_scripts && RunsScripts(tree, package))) {
      needs.sources = SourceUse::kBuilds;
    }
  }
  return needs;
}

const RegisterEcosystem kNode({
    .kinds = {"npm", "pnpm", "yarn", "Bun"},
    .test_programs = "^(npm|npx|node|pnpm|yarn|bun|bunx)$",
    .detect = DetectNode,
    .install_needs = NeedsOfNode,
    .set_up = SetUpNode,
    .toolchains = NodeToolchains,
    .detection_order = 10,
    .listing_order = 10,
    .test_settings = {"package.json"},
    .extensions = {".js", ".cjs", ".mjs", ".jsx", ".ts", ".cts", ".mts", ".tsx"},
    .import_keywords = {"import", "require", "from"},
    .entry_modules = {"index"},
    .dependency_paths = {"node_modules/"},
    .manifests = {"package.json"},
    .test_definition = R"((?m)^[ \t]*(t\.|tap\.)?(it|test)(\.\w+)*\()",
    .fit_member = FitNodeMember,
});

}  // namespace
}  // namespace fixrunner::orchestrator
