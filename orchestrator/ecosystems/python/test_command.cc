#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "orchestrator/ecosystems/python/commands.h"
#include "orchestrator/ecosystems/python/manifests.h"
#include "orchestrator/ecosystems/python/source.h"
#include "orchestrator/ecosystems/source_text.h"
#include "orchestrator/trees/tree_paths.h"

namespace fixrunner::orchestrator {
namespace {

constexpr const char* kPytestSettings[] = {"pytest.ini",     ".pytest.ini", "pytest.toml",
                                           "pyproject.toml", "setup.cfg",   "tox.ini"};

bool SettingsMatch(const Tree& tree, const char* pattern) {
  return std::ranges::any_of(
      kPytestSettings, [&](const char* path) { return HasMatch(TextOf(tree, path), pattern); });
}

// A command of tox's as arguments for Python, less `coverage run` and the like.
Words AsPythonArguments(Words words) {
  const auto drop = [&](const char* pattern) {
    const bool is_there = !words.empty() && HasMatch(words[0], pattern);
    if (is_there) words.erase(words.begin());
    return is_there;
  };
  if (drop("^(poetry|uv|pdm)$")) drop("^run$");
  if (drop(R"(^(pytest|py\.test)$)")) words.insert(words.begin(), {"-m", "pytest"});
  if (drop(R"(^django-admin(\.py)?$)")) words.insert(words.begin(), {"-m", "django"});
  drop("^python3?$");
  const auto options = [&] {
    while (!words.empty() && words[0] != "-m" && (drop("^-[WX]$") ? drop("") : drop("^-")))
      continue;
  };
  options();
  if (words.size() > 1 && words[1] == "coverage") drop("^-m$");
  if (drop("^coverage$") && drop("^run$")) options();
  return words;
}

bool RunsOwnRunner(const Tree& tree, const Words& words) {
  if (words.empty()) return false;
  if (words[0] == "-m") {
    return words.size() > 1 && (words[1] == "unittest" ||
                                (words[1] == "django" && words.size() > 2 && words[2] == "test"));
  }
  const absl::string_view script = absl::StripPrefix(words[0], "./");
  if (BaseName(script) == "manage.py") {
    return tree.contains(script) && words.size() > 1 && words[1] == "test";
  }
  return tree.contains(script) && HasMatch(BaseName(script), R"(^run_?tests\.py$)");
}

// Without them, pytest would also collect examples and benchmarks.
Words TestPathsIn(const Tree& tree, const Words& words) {
  Words paths;
  for (size_t i = 2; i < words.size(); ++i) {
    const std::string path(absl::StripSuffix(absl::StripPrefix(words[i], "./"), "/"));
    const bool is_value = HasMatch(words[i - 1], "^(--(cov|ignore|rootdir|deselect)|-c)$");
    if (!is_value && !path.starts_with('-') &&
        (HasFolder(tree, path) || (tree.contains(path) && path.ends_with(".py")))) {
      paths.push_back(path);
    }
  }
  return paths;
}

Words WithPython(Words arguments) {
  arguments.insert(arguments.begin(), "python3");
  return arguments;
}

// Django's tests need its runner, or else pytest-django.
Words DjangoTestCommand(const Tree& tree) {
  for (const auto& [path, file] :
       FilesMatching(tree, R"(pyproject\.toml|setup\.(py|cfg)|tox\.ini|.*requirements.*\.txt)")) {
    if (absl::StrContains(file.content(), "pytest-django")) return {};
  }
  for (const char* script : {"runtests.py", "tests/runtests.py"}) {
    if (absl::StrContains(TextOf(tree, script), "django")) return {"python3", script};
  }
  if (absl::StrContains(TextOf(tree, "manage.py"), "django"))
    return {"python3", "manage.py", "test"};
  return {};
}

Words UnittestCommand(const Tree& tree) {
  for (const auto& [path, file] : FilesMatching(tree, R"(([^/]*/)*test[^/]*\.py)")) {
    if (!absl::StrContains(file.content(), "TestCase")) continue;
    const absl::string_view folder = FolderOf(path);
    if (folder.empty() || tree.contains(PathIn(folder, "__init__.py"))) {
      return {"python3", "-m", "unittest", "discover"};
    }
    return {"python3", "-m", "unittest", "discover", absl::StrCat("--start-directory=", folder)};
  }
  return {};
}

}  // namespace

Words PythonTestCommand(const Tree& tree) {
  // From SymPy 1.13 on, that script only starts pytest.
  if (HasSympyRunner(tree) && tree.contains("bin/test") &&
      !tree.contains("sympy/testing/runtests_pytest.py")) {
    return {"python3", "bin/test"};
  }
  const bool is_configured = tree.contains("pytest.ini") || tree.contains("pytest.toml") ||
                             SettingsMatch(tree, R"((?m)^\[(tool[.:])?pytest\b)");
  Words pytest = {"python3", "-m", "pytest"};
  for (const Words& command : ReadTox(tree, ReadPythonToml(tree, "pyproject.toml")).commands) {
    const Words words = AsPythonArguments(command);
    if (!is_configured && RunsOwnRunner(tree, words)) return WithPython(words);
    if (words.size() < 2 || words[1] != "pytest") continue;
    if (!SettingsMatch(tree, R"((?m)^\s*testpaths\b)")) {
      std::ranges::move(TestPathsIn(tree, words), std::back_inserter(pytest));
    }
    return pytest;
  }
  if (is_configured) return pytest;
  if (!HasFileEnding(tree, ".py")) return {};
  if (Words django = DjangoTestCommand(tree); !django.empty()) return django;
  if (!FilesMatching(tree, R"((.*/)?(test_[^/]*|[^/]*_test)\.py)").empty()) return pytest;
  // pytest collects files of these names only when it is given them.
  for (const char* path : {"tests.py", "test.py"}) {
    if (tree.contains(path)) return WithPython({"-m", "pytest", path});
  }
  return UnittestCommand(tree);
}

}  // namespace fixrunner::orchestrator
