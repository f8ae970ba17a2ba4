#pragma once

#include <map>
#include <string>
#include <vector>

#include "fixrunner/v1/run.pb.h"
#include "orchestrator/trees/tree.h"

// Finds a test in its file by its id and by indentation, in any language.

namespace fixrunner::orchestrator {

struct TestText {
  // The parts of its id that name something in the file, such as a class and a method.
  std::vector<std::string> names;
  // They are all of its id: it is no case of a table, and has no computed name.
  bool is_exact = false;
  // What the last of them names, with its decorators, or else the whole file. A part of the tree.
  absl::string_view text;
  // Where that name is, from 1. 0 if there is none.
  int line = 0;
};

// The line that holds `at`, its decorators, and the lines that are indented under it or close it.
absl::string_view BlockAt(absl::string_view text, size_t at);

// The last part of an id, with its parameters.
absl::string_view OwnNameOf(absl::string_view id);

// It is empty if the test's file is not known.
TestText FindTestText(const Tree& tree, const v1::TestResult& test);

// The same, but the cases of one table are looked for only once. The tree must outlive it.
class TestFinder {
 public:
  explicit TestFinder(const Tree& tree) : tree_(tree) {}
  const TestText& Find(const v1::TestResult& test);

 private:
  const Tree& tree_;
  std::map<std::string, TestText> found_;
};

}  // namespace fixrunner::orchestrator
