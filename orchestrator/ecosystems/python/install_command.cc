#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "orchestrator/ecosystems/folder_view.h"
#include "orchestrator/ecosystems/python/commands.h"
#include "orchestrator/ecosystems/python/manifests.h"
#include "orchestrator/ecosystems/source_text.h"

namespace fixrunner::orchestrator {
namespace {

void AddEach(const char* flag, const Words& values, Words& command) {
  for (const std::string& value : values) command.insert(command.end(), {flag, value});
}

// The extras that the table has.
Words ExtrasIn(Words extras, const toml::table& pyproject) {
  std::erase_if(extras, [&](const std::string& name) {
    return !pyproject["project"]["optional-dependencies"][name] &&
           !pyproject["tool"]["poetry"]["extras"][name];
  });
  return extras;
}

Words UvSync(const Tree& tree, const toml::table& pyproject, const TestNeeds& needs) {
  Words command = {"uv", "sync"};
  if (pyproject["tool"]["uv"]["workspace"]) command.emplace_back("--all-packages");
  // tox takes only the groups that it lists, so the tests need no others.
  if (!needs.groups.empty() && !ReadTox(tree, pyproject).groups.empty()) {
    command.emplace_back("--no-default-groups");
  }
  AddEach("--group", needs.groups, command);
  AddEach("--extra", needs.extras, command);
  return command;
}

Words PoetryInstall(const toml::table& pyproject, const TestNeeds& needs) {
  const TomlView poetry = pyproject["tool"]["poetry"];
  Words groups;
  for (const Words* names : {&kTestGroupNames, &kDevelopmentGroupNames}) {
    std::ranges::copy_if(*names, std::back_inserter(groups), [&](const std::string& name) {
      return poetry["group"][name] || poetry[name + "-dependencies"] ||
             pyproject["dependency-groups"][name];
    });
  }
  Words command = {"poetry", "install"};
  if (!groups.empty()) AddEach("--only", {"main," + absl::StrJoin(groups, ",")}, command);
  AddEach("--extras", ExtrasIn(needs.extras, pyproject), command);
  return command;
}

Words PdmInstall(const Tree& tree, const toml::table& pyproject, const TestNeeds& needs) {
  // PDM takes all groups for development by itself, and refuses an extra that is not locked.
  const toml::table lock = ReadPythonToml(tree, "pdm.lock");
  const Words locked = StringsOf(lock["metadata"]["groups"]);
  Words extras = ExtrasIn(needs.extras, pyproject);
  std::erase_if(extras, [&](const std::string& name) {
    return !locked.empty() && std::ranges::count(locked, name) == 0;
  });
  Words command = {"pdm", "install"};
  AddEach("--group", extras, command);
  return command;
}

Words UvPipInstall(const Tree& tree, const toml::table& pyproject, const TestNeeds& needs) {
  const Words start = {"uv", "pip", "install"};
  Words command = start;
  // A malformed manifest counts as a package's, so that the install says what is wrong with it.
  const bool is_malformed =
      pyproject.empty() && HasMatch(TextOf(tree, "pyproject.toml"), R"((?m)^\s*[^#\s])");
  Words requirements = needs.requirements;
  if (is_malformed || IsPythonPackage(tree, pyproject)) {
    // Editable, or the tests would import a copy that no patch reaches.
    const std::string extras = absl::StrJoin(needs.extras, ",");
    AddEach("-e", {extras.empty() ? "." : absl::StrCat(".[", extras, "]")}, command);
  } else {
    std::vector<Words> lists = {StringsOf(pyproject["project"]["dependencies"]),
                                PoetryRequirements(pyproject["tool"]["poetry"]["dependencies"])};
    for (const std::string& extra : needs.extras) {
      lists.push_back(StringsOf(pyproject["project"]["optional-dependencies"][extra]));
    }
    for (const Words& list : lists)
      requirements.insert(requirements.end(), list.begin(), list.end());
  }
  AddEach("--group", needs.groups, command);
  AddEach("-r", needs.files, command);
  std::ranges::copy_if(requirements, std::back_inserter(command),
                       [](const std::string& word) { return !word.starts_with('-'); });
  // As pip does. uv would look for a package only in the first index that has its name.
  if (std::ranges::any_of(needs.files, [&](const std::string& path) {
        return absl::StrContains(TextOf(tree, path), "--extra-index-url");
      })) {
    command.emplace_back("--index-strategy=unsafe-best-match");
  }
  if (command == start) command.emplace_back(tree.contains("manage.py") ? "django" : "pytest");
  return command;
}

}  // namespace

Words PythonInstallCommand(const Tree& tree) {
  const toml::table pyproject = ReadPythonToml(tree, "pyproject.toml");
  const TestNeeds needs = NeedsOfTests(tree, pyproject);
  const TomlView tool = pyproject["tool"];
  const bool has_project = pyproject.contains("project");
  if (tool["uv"]["workspace"] || (has_project && tree.contains("uv.lock"))) {
    return UvSync(tree, pyproject, needs);
  }
  if (tree.contains("poetry.lock") && (has_project || tool["poetry"])) {
    return PoetryInstall(pyproject, needs);
  }
  if (tree.contains("pdm.lock") && has_project) return PdmInstall(tree, pyproject, needs);
  return UvPipInstall(tree, pyproject, needs);
}

void FitPythonMember(const WorkspaceMember& member, ProjectCommands& commands) {
  Words& install = commands.install;
  // With this flag, uv looks for a group or an extra in every member.
  if (std::ranges::count(install, "--all-packages") == 0) return;
  const Tree tree = SeenFrom(member.folder, member.workspace);
  const TestNeeds needs = NeedsOfTests(tree, ReadPythonToml(tree, "pyproject.toml"));
  const auto add_new = [&](const char* flag, const Words& names) {
    for (const std::string& name : names) {
      if (std::ranges::search(install, Words{flag, name}).empty()) AddEach(flag, {name}, install);
    }
  };
  add_new("--group", needs.groups);
  add_new("--extra", needs.extras);
}

}  // namespace fixrunner::orchestrator
