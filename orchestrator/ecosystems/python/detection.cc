#include <toml++/toml.h>

#include <algorithm>
#include <set>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "orchestrator/ecosystems/ecosystem.h"
#include "orchestrator/ecosystems/python/pip.h"
#include "orchestrator/ecosystems/python/toolchain_pins.h"
#include "orchestrator/ecosystems/source_text.h"

namespace fixrunner::orchestrator {
namespace {

// A malformed one counts as a package, so that its install says what is wrong with it.
toml::table ReadPyproject(const Tree& tree) {
  const absl::string_view text = TextOf(tree, "pyproject.toml");
  try {
    return toml::parse(std::string_view(text.data(), text.size()));
  } catch (const toml::parse_error&) {
    return toml::table{{"build-system", toml::table{}}};
  }
}

// What a project declares that its tests need.
struct TestNeeds {
  Words extras;
  Words files;
  Words requirements;

  bool empty() const { return extras.empty() && files.empty() && requirements.empty(); }
};

void AddStrings(const toml::array* array, Words& words) {
  if (array == nullptr) return;
  for (const toml::node& item : *array) {
    const std::string text = item.value_or(std::string());
    // pip would take it for an option.
    if (!text.empty() && text[0] != '-') words.push_back(text);
  }
}

// Spelt out, because only pip 25.1 and later has --group.
void AddGroup(const toml::table& pyproject, const std::string& name, Words& requirements) {
  std::set<std::string> seen = {name};
  for (Words pending = {name}; !pending.empty();) {
    const toml::array* group = pyproject["dependency-groups"][pending.back()].as_array();
    pending.pop_back();
    if (group == nullptr) continue;
    AddStrings(group, requirements);
    for (const toml::node& item : *group) {
      const auto included = item.at_path("include-group").value<std::string>();
      if (included && seen.insert(*included).second) pending.push_back(*included);
    }
  }
}

// By name alone: Poetry writes versions in a syntax of its own.
void AddPoetryTable(const toml::table* dependencies, Words& requirements) {
  if (dependencies == nullptr) return;
  for (const auto& [name, constraint] : *dependencies) {
    const bool is_published = !constraint.at_path("path") && !constraint.at_path("git");
    if (is_published && name != "python" && !name.str().starts_with('-')) {
      requirements.emplace_back(name.str());
    }
  }
}

bool HasExtra(const Tree& tree, const toml::table& pyproject, const std::string& name) {
  const std::string in_setup_cfg = absl::StrCat(
      R"((?m)^\[options\.extras_require\](\n|[^\n]*\n([^\[\n].*\n|\n)*))", name, R"(\s*=)");
  const std::string in_setup_py =
      absl::StrCat(R"((?is)extras.*(["'])", name, R"(["']\s*[:\]]|\b)", name, R"(\s*=\s*\[))");
  return pyproject["project"]["optional-dependencies"][name] ||
         pyproject["tool"]["poetry"]["extras"][name] ||
         HasMatch(TextOf(tree, "setup.cfg"), in_setup_cfg.c_str()) ||
         HasMatch(TextOf(tree, "setup.py"), in_setup_py.c_str());
}

// All that goes by one of these names, however it is declared.
TestNeeds NeedsNamed(const Tree& tree, const toml::table& pyproject, const Words& names) {
  TestNeeds needs;
  const auto tool = pyproject["tool"];
  for (const std::string& name : names) {
    if (HasExtra(tree, pyproject, name)) needs.extras.push_back(name);
    AddGroup(pyproject, name, needs.requirements);
    AddPoetryTable(tool["poetry"]["group"][name]["dependencies"].as_table(), needs.requirements);
    AddPoetryTable(tool["poetry"][name + "-dependencies"].as_table(), needs.requirements);
    AddStrings(tool["uv"][name + "-dependencies"].as_array(), needs.requirements);
    AddStrings(tool["pdm"]["dev-dependencies"][name].as_array(), needs.requirements);
    for (const std::string& stem :
         {"requirements-" + name, "requirements_" + name, "requirements/" + name,
          name + "-requirements", name + "_requirements", name + "/requirements"}) {
      if (tree.contains(stem + ".txt")) needs.files.push_back(stem + ".txt");
    }
  }
  return needs;
}

// An application that is run from its folder is none, and may well fail to build as one.
bool IsPackage(const Tree& tree, const toml::table& pyproject) {
  if (!pyproject["tool"]["poetry"]["package-mode"].value_or(true) ||
      !pyproject["tool"]["uv"]["package"].value_or(true)) {
    return false;
  }
  return tree.contains("setup.py") || pyproject.contains("build-system") ||
         (pyproject.contains("project") && !tree.contains("uv.lock"));
}

void AddRequirementsFile(const Tree& tree, const std::string& path, Words& install) {
  const absl::string_view text = TextOf(tree, path);
  if (!absl::StrContains(text, "--hash")) {
    install.insert(install.end(), {"-r", path});
    return;
  }
  // One hash makes pip demand them of everything, which a folder cannot have.
  for (const std::string& line : RequirementLines(text)) {
    if (line[0] != '-') install.push_back(line);
  }
}

Words InstallOf(const Tree& tree, const toml::table& pyproject) {
  TestNeeds needs = NeedsNamed(tree, pyproject, {"test", "tests", "testing"});
  // These often bring linters and documentation tools too.
  if (needs.empty()) needs = NeedsNamed(tree, pyproject, {"dev"});
  if (tree.contains("requirements.txt"))
    needs.files.insert(needs.files.begin(), "requirements.txt");

  Words install = {"python3", "-m", "pip", "install", "--user"};
  if (IsPackage(tree, pyproject)) {
    // Editable, or the tests would import a copy that no patch reaches.
    const std::string extras = absl::StrJoin(needs.extras, ",");
    install.insert(install.end(), {"-e", extras.empty() ? "." : absl::StrCat(".[", extras, "]")});
  } else {
    AddStrings(pyproject["project"]["dependencies"].as_array(), install);
    AddPoetryTable(pyproject["tool"]["poetry"]["dependencies"].as_table(), install);
    for (const std::string& extra : needs.extras) {
      AddStrings(pyproject["project"]["optional-dependencies"][extra].as_array(), install);
    }
  }
  for (const std::string& path : needs.files) AddRequirementsFile(tree, path, install);
  install.insert(install.end(), needs.requirements.begin(), needs.requirements.end());
  if (std::count(install.begin(), install.end(), "pytest") == 0) install.push_back("pytest");
  return install;
}

Words TestOf(const Tree& tree, const toml::table& pyproject) {
  const bool is_configured = tree.contains("pytest.ini") || pyproject["tool"]["pytest"] ||
                             absl::StrContains(TextOf(tree, "setup.cfg"), "[tool:pytest]") ||
                             absl::StrContains(TextOf(tree, "tox.ini"), "[pytest]");
  if (is_configured || !FilesMatching(tree, R"((.*/)?(test_[^/]*|[^/]*_test)\.py)").empty()) {
    return {"python3", "-m", "pytest"};
  }
  // pytest collects files of these names only when it is given them.
  for (const char* path : {"tests.py", "test.py"}) {
    if (tree.contains(path)) return {"python3", "-m", "pytest", path};
  }
  return {};
}

std::optional<ProjectCommands> DetectPython(const Tree& tree) {
  const toml::table pyproject = ReadPyproject(tree);
  const bool is_declared = tree.contains("setup.py") || pyproject.contains("project") ||
                           pyproject.contains("build-system");
  Words test = TestOf(tree, pyproject);
  if (!is_declared && test.empty() && !tree.contains("requirements.txt")) return std::nullopt;
  return ProjectCommands{
      .install = InstallOf(tree, pyproject), .test = std::move(test), .is_guess = !is_declared};
}

const RegisterEcosystem kPython({
    .kinds = {"Python"},
    .test_programs = "^(python[0-9.]*|pytest)$",
    .detect = DetectPython,
    .install_needs = NeedsOfPip,
    .set_up =
        [](const InstallRequest& request, InstallSetup& setup) {
          setup.environment.merge(VersionInPlaceOfGit(request.tree));
        },
    .toolchains = PythonToolchains,
    .detection_order = 30,
    .listing_order = 20,
    .test_settings = {"pyproject.toml", "setup.cfg", "tox.ini", "pytest.ini", ".pytest.ini",
                      "pytest.toml", "conftest.py", "noxfile.py"},
    .import_keywords = {"import", "from"},
    .entry_modules = {"__init__"},
    .dependency_paths = {"site-packages/"},
});

}  // namespace
}  // namespace fixrunner::orchestrator
