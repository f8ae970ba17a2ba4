#include "orchestrator/ecosystems/ecosystem.h"
#include "orchestrator/ecosystems/python/commands.h"
#include "orchestrator/ecosystems/python/toolchain_pins.h"
#include "orchestrator/ecosystems/source_text.h"

namespace fixrunner::orchestrator {
namespace {

std::optional<ProjectCommands> DetectPython(const Tree& tree) {
  const bool is_declared =
      tree.contains("setup.py") ||
      HasMatch(TextOf(tree, "pyproject.toml"),
               R"((?m)^\s*\[?(project|build-system|tool\.poetry|tool\.uv\.workspace)\b)");
  Words test = PythonTestCommand(tree);
  if (!is_declared && test.empty() && !tree.contains("requirements.txt")) return std::nullopt;
  return ProjectCommands{
      .install = PythonInstallCommand(tree), .test = std::move(test), .is_guess = !is_declared};
}

const RegisterEcosystem kPython({
    .kinds = {"Python"},
    .test_programs = "^(python[0-9.]*|pytest|uv|poetry|pdm)$",
    .detect = DetectPython,
    .install_needs = NeedsOfPythonInstall,
    .set_up = SetUpPython,
    .toolchains = PythonToolchains,
    .detection_order = 30,
    .listing_order = 20,
    .test_settings = {"pyproject.toml", "setup.cfg", "tox.ini", "pytest.ini", ".pytest.ini",
                      "pytest.toml", "conftest.py", "noxfile.py"},
    .extensions = {".py"},
    .import_keywords = {"import", "from"},
    .entry_modules = {"__init__"},
    .dependency_paths = {"site-packages/"},
    .manifests = {"pyproject.toml", "setup.py", "setup.cfg", "requirements.txt", "Pipfile",
                  "tox.ini", "pytest.ini"},
    .test_definition = R"((?m)^[ \t]*(async +)?def +test)",
    .fit_member = FitPythonMember,
});

}  // namespace
}  // namespace fixrunner::orchestrator
