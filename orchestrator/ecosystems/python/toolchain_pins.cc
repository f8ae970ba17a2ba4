#include "orchestrator/ecosystems/python/toolchain_pins.h"

#include "orchestrator/ecosystems/pin_files.h"
#include "orchestrator/ecosystems/source_text.h"

namespace fixrunner::orchestrator {
namespace {

// The numbers of a name for CPython, such as `cpython@3.12`, `3.13t` or `3.9.1/envs/app`. Empty for
// any other name, such as PyPy's or a virtual environment's.
std::string CPythonNumbers(absl::string_view name) {
  static const LazyRE2 kName = {
      R"(^(?:c?python[-@]?)?(\d+(?:\.\d+){0,2})(?:$|[-+/]|t$|(a|b|rc)\d))"};
  const std::optional<Captures> match = FirstMatch(name, *kName);
  return match ? std::string((*match)[1]) : "";
}

std::vector<Pin> PythonPins(const Tree& tree) {
  std::vector<Pin> pins = PinsInFile(tree, ".python-version");
  if (pins.empty()) pins = PinsOfVersionManagers(tree, {"python"});
  return pins;
}

std::vector<Pin> PythonRanges(const Tree& tree) {
  static const LazyRE2 kInSettings = {R"((?m)^python[_-]requires[ \t]*[=:]\s*([^#\r\n]+))"};
  static const LazyRE2 kInScript = {
      R"((?m)^[^#\n]*\bpython_requires['"]?\s*[=:]\s*['"]([^'"]+)['"]\s*[,)}\r\n])"};
  std::vector<Pin> ranges = {
      {TomlString(tree, "pyproject.toml", "project.requires-python"), "requires-python"},
      {TomlString(tree, "pyproject.toml", "tool.poetry.dependencies.python"), "pyproject.toml"}};
  for (const auto& [path, pattern] :
       {std::pair("setup.cfg", &*kInSettings), {"setup.py", &*kInScript}}) {
    if (const std::optional<Captures> match = FirstMatch(TextOf(tree, path), *pattern)) {
      ranges.push_back({std::string((*match)[1]), "python_requires"});
    }
  }
  // Installers pass over what is no range, too.
  std::erase_if(ranges, [](const Pin& range) {
    return !HasMatch(range.version, R"(^[\s<>=!~^]*\d([\d\s.*,<>=!~^|]|(a|b|rc|dev)\d)*$)");
  });
  return ranges;
}

}  // namespace

std::vector<v1::ToolchainNeed> PythonToolchains(const Tree& tree, const v1::Commands& commands) {
  const ToolchainUse use = UseOfToolchain(
      commands, R"((python|pip)[\d.]*|py\.?test|uvx?|poetry|pdm|pipenv|hatch|tox|nox|coverage)");
  if (use == ToolchainUse::kNo) return {};
  ToolchainNeeds needs("python", use);
  const std::vector<Pin> pins = PythonPins(tree);
  const std::vector<Pin> ranges = PythonRanges(tree);
  for (const Pin& pin : pins) {
    const std::string numbers = CPythonNumbers(pin.version);
    if (numbers.empty()) {
      needs.Prefer(pin);
    } else if (ranges.empty() && &pin == &pins.back()) {
      // Nothing else says which versions would do.
      needs.Require({numbers, pin.origin});
    } else {
      needs.Prefer({numbers, pin.origin});
    }
  }
  needs.Prefer({TomlString(tree, "Pipfile", "requires.python_version"), "Pipfile"});
  for (const Pin& range : ranges) needs.Require(range);
  return needs.List();
}

}  // namespace fixrunner::orchestrator
