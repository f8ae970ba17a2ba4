#pragma once

#include <toml++/toml.h>

#include <string>

#include "orchestrator/ecosystems/ecosystem.h"

// What a Python project's files say about its tests.

namespace fixrunner::orchestrator {

using TomlView = toml::node_view<const toml::node>;

// Empty if the file is absent or malformed.
toml::table ReadPythonToml(const Tree& tree, absl::string_view path);
// The strings of an array.
Words StringsOf(TomlView array);

// The value of a key in the text of a setup.cfg or tox.ini: its lines, less blanks and comments.
Words IniLines(absl::string_view text, absl::string_view section, absl::string_view key);

// What tox's default test environment lists, less what only some of its variants get.
struct ToxEnvironment {
  Words deps;
  Words extras;
  Words groups;
  // With the defaults of their `{posargs}`. None if they run in another folder.
  std::vector<Words> commands;
  // Its DJANGO_SETTINGS_MODULE.
  std::string django_settings;
};
ToxEnvironment ReadTox(const Tree& tree, const toml::table& pyproject);

// What a project declares that its tests need, besides its own dependencies.
struct TestNeeds {
  Words extras;
  // Of [dependency-groups].
  Words groups;
  // Requirements files.
  Words files;
  Words requirements;
};
TestNeeds NeedsOfTests(const Tree& tree, const toml::table& pyproject);

// The names that go with tests, and the one that is taken where none of them is used.
inline const Words kTestGroupNames = {"test", "tests", "testing"};
inline const Words kDevelopmentGroupNames = {"dev", "develop", "development"};

// A table of Poetry's dependencies, as pip spells them. Optional and local ones are left out.
Words PoetryRequirements(TomlView dependencies);

// Whether the root can be installed. An application that is run from its folder often cannot.
bool IsPythonPackage(const Tree& tree, const toml::table& pyproject);

}  // namespace fixrunner::orchestrator
