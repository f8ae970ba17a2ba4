#include "orchestrator/ecosystems/node/install_setup.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "orchestrator/ecosystems/node/package_manager.h"
#include "orchestrator/ecosystems/source_text.h"

namespace fixrunner::orchestrator {
namespace {

// Puts hooks/<name>.sh on the PATH, and gives the command that runs it.
Words ScriptCommand(const std::string& name, Words arguments, InstallSetup& setup) {
  const std::string program = "fixrunner-" + absl::StrReplaceAll(name, {{"_", "-"}});
  setup.home_files.emplace(".local/bin/" + program,
                           File(HookText(name + ".sh"), v1::FILE_KIND_EXECUTABLE, nullptr));
  arguments.insert(arguments.begin(), program);
  return arguments;
}

// Whether the manager's name stands where a shell takes a program, or after a usual wrapper.
bool RunsManager(absl::string_view commands, absl::string_view program) {
  constexpr const char* kStart =
      R"((?m)(^|[;&|("']|\s-[cl-]+\s|\b(then|else|do|exec|env|nyc|c8|xvfb-run|timeout \S+)\s))"
      R"(\s*(\w+=\S*\s+)*)";
  const absl::string_view names = program == "npm"    ? "np[mx]"
                                  : program == "pnpm" ? "pnp[mx]"
                                  : program == "bun"  ? "bunx?"
                                                      : program;
  return HasMatch(commands, RE2(absl::StrCat(kStart, names, R"(($|[\s;&|"')]))")));
}

// The scripts that the install, the tests and the build lead to.
std::string ScriptsInUse(const Tree& tree, const PackageJson& root) {
  Words names = InstallScriptNames();
  names.insert(names.end(), {"test", "build"});
  std::vector<PackageJson> packages = WorkspaceMembers(tree, root);
  packages.push_back(root);
  std::string text;
  for (const PackageJson& package : packages) {
    for (const auto& [name, script] : package.ScriptsBehind(names)) {
      absl::StrAppend(&text, script, "\n");
    }
  }
  return text;
}

void Fetch(const PackageManager& manager, InstallSetup& setup) {
  // Whichever came with Node.js will do.
  if (manager.program == "npm" && manager.Fits("0.0.0")) return;
  Words arguments = {manager.program, manager.fitting.empty() ? "^none$" : manager.fitting};
  arguments.insert(arguments.end(), manager.packages.begin(), manager.packages.end());
  setup.before.push_back(ScriptCommand("fetch_manager", std::move(arguments), setup));
}

// These managers know only how old a release must be, and only from these versions on.
struct AgeSetting {
  absl::string_view program;
  int major;
  int minor;
  const char* form;
};
constexpr AgeSetting kAgeSettings[] = {{"pnpm", 11, 0, "pnpm-yaml"},
                                       {"pnpm", 10, 16, "pnpm"},
                                       {"yarn", 4, 10, "yarn"},
                                       {"bun", 1, 3, "bun"}};

// It may ask for a later release of the manager.
bool KeepToDate(const std::string& date, PackageManager& manager, InstallSetup& setup) {
  if (manager.program == "npm") {
    setup.install_environment["npm_config_before"] = date;
    return true;
  }
  if (manager.program == "pnpm" && manager.major == 9 && manager.Fits("10.0.0")) {
    manager.major = 10;
    manager.packages = {"pnpm@10"};
  }
  for (const AgeSetting& setting : kAgeSettings) {
    const std::pair version(manager.major, manager.minor.value_or(setting.minor));
    if (setting.program != manager.program || version < std::pair(setting.major, setting.minor)) {
      continue;
    }
    if (!manager.minor) manager.fitting.clear();
    setup.before.push_back(ScriptCommand("release_age", {setting.form, date}, setup));
    return true;
  }
  return false;
}

void UseMirror(const Tree& tree, const std::string& lockfile, InstallSetup& setup) {
  if (lockfile == "bun.lockb" || !HasMatch(TextOf(tree, lockfile), R"(https?://\S+\.tgz)")) return;
  setup.before.push_back(ScriptCommand("mirror_lockfile", {"point", lockfile}, setup));
  setup.after.push_back(ScriptCommand("mirror_lockfile", {"restore", lockfile}, setup));
}

}  // namespace

void SetUpNode(const InstallRequest& request, InstallSetup& setup) {
  const Tree& tree = request.tree;
  if (!tree.contains("package.json") || request.install.empty()) return;
  const PackageJson root(tree);
  const std::string install = absl::StrJoin(request.install, " ");
  const std::string commands =
      absl::StrCat(install, "\n", absl::StrJoin(request.run.commands().test().words(), " "));
  const Words programs = {"npm", "pnpm", "yarn", "bun"};
  const auto is_run = [&](const std::string& program) { return RunsManager(commands, program); };
  if (std::ranges::none_of(programs, is_run) || absl::StrContains(commands, "corepack")) return;

  const std::string scripts = ScriptsInUse(tree, root);
  for (const std::string& program : programs) {
    if (!is_run(program) && (root.DependsOn(program) || !RunsManager(scripts, program))) continue;
    PackageManager manager = ManagerNamed(program, tree, root);
    const std::string lockfile = LockfileOf(tree, program);
    if (RunsManager(install, program)) {
      const std::string& date = request.run.as_of();
      if (!date.empty()) setup.dated |= !lockfile.empty() || KeepToDate(date, manager, setup);
    }
    Fetch(manager, setup);
    if (RunsManager(install, program)) UseMirror(tree, lockfile, setup);
    // Yarn 1 counts its own unpacking against a download's 30 seconds, so a busy machine fails it.
    if (program == "yarn" && !manager.IsBerry()) {
      setup.install_environment["YARN_NETWORK_TIMEOUT"] = "300000";
    }
    // From 11, it would install again before a script, having seen newer times on the files.
    if (program == "pnpm") setup.environment["pnpm_config_verify_deps_before_run"] = "false";
  }
}

}  // namespace fixrunner::orchestrator
