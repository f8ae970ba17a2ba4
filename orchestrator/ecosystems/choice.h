#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "orchestrator/ecosystems/ecosystem.h"

// Which of the projects at a tree's root is meant.

namespace fixrunner::orchestrator {

// What a task says of that. Each counts only if those before it do not decide.
struct Clues {
  // The words of the test command.
  Words test;
  // Ids, files and folders.
  Words named_tests;
  // The paths that each diff changes.
  std::vector<Words> changes;
};

struct ChosenProject {
  // Null if the tree's root holds no project.
  const Ecosystem* ecosystem = nullptr;
  ProjectCommands commands;
  // The test commands of the other projects that have tests, unless Clues::test chose.
  std::vector<Words> passed_over;
};

// Where no clue decides, it is the one with the most tests.
ChosenProject ChooseProject(const Tree& tree, const Clues& clues);

bool LooksLikeTestPath(absl::string_view path);

// The tests that the ecosystem's source files define, by their text alone.
int64_t CountTests(const Tree& tree, const Ecosystem& ecosystem);

}  // namespace fixrunner::orchestrator
