#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "orchestrator/ecosystems/framework.h"

namespace fixrunner::orchestrator {

bool IsCOrCppFile(absl::string_view path);
// Whether its path alone says that it is for tests.
bool IsNamedForTests(absl::string_view path);

// A test of GoogleTest, Catch2 or doctest.
struct CppCase {
  bool is_gtest = false;
  // `Suite.Name`, or the text in quotes.
  std::string name;
  // From its macro through its closing brace. A part of the source.
  absl::string_view text;
};
std::vector<CppCase> CppCasesOf(absl::string_view source);

// The source files of CTest's tests. The tree must outlive it.
class CtestSources {
 public:
  explicit CtestSources(const Tree& tree);

  // Empty if it cannot be told.
  absl::string_view FileOf(absl::string_view test) const;
  // Whether CTest is told of each of these cases, and not only of their program.
  bool Discovers(const std::vector<CppCase>& cases) const;

 private:
  bool discovers_gtest_;
  bool discovers_others_;
  // An empty path: several files have that name.
  std::map<std::string, absl::string_view, std::less<>> by_case_;
  std::map<std::string, absl::string_view, std::less<>> by_stem_;
};

// See Framework::WithControls. The source has cases.
std::string WithCppControls(absl::string_view source, bool is_gtest,
                            const NewControlName& new_name);

// See Framework::RestoreInlineTests.
std::optional<std::string> RestoreCppCases(absl::string_view original, absl::string_view patched);

}  // namespace fixrunner::orchestrator
