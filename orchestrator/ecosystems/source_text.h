#pragma once

#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <optional>
#include <string>
#include <vector>

#include "orchestrator/ecosystems/framework.h"

// What the ecosystems share for reading trees, and for reading and editing source files.

namespace fixrunner::orchestrator {

// Empty for a path in the root.
absl::string_view FolderOf(absl::string_view path);
absl::string_view BaseName(absl::string_view path);
std::string PathIn(absl::string_view folder, absl::string_view name);
// A path that a command saw, from the root. No value if it lies outside.
std::optional<absl::string_view> FromRoot(const Probe& probe, absl::string_view absolute);
// Without a byte order mark. Empty if there is no such file.
absl::string_view TextOf(const Tree& tree, absl::string_view path);
bool HasFileEnding(const Tree& tree, absl::string_view ending);
// The files whose whole path matches the RE2 pattern.
Tree FilesMatching(const Tree& tree, const char* pattern);
// The same paths, with nothing in them.
Tree StandInsFor(Tree files);
// Whether the word is in the test command, in a file that it names, or in the usual settings.
bool TestSetupMentions(const Project& project, absl::string_view word);

// A match and its first groups, as parts of the text that was searched. A group that took no
// part is empty.
using Captures = std::array<absl::string_view, 6>;
std::optional<Captures> FirstMatch(absl::string_view text, const RE2& pattern);
std::vector<Captures> EveryMatch(absl::string_view text, const RE2& pattern);
bool HasMatch(absl::string_view text, const RE2& pattern);
// Takes the text as bytes, and compiles the pattern at each call.
inline bool HasMatch(absl::string_view text, const char* pattern) {
  return HasMatch(text, RE2(pattern, RE2::Latin1));
}

// Where a part of a text starts in it.
inline size_t OffsetOf(absl::string_view part, absl::string_view text) {
  return static_cast<size_t>(part.data() - text.data());
}

struct Splice {
  size_t begin;
  size_t end;
  std::string text;
};
// The splices must not overlap.
std::string WithSplices(absl::string_view text, std::vector<Splice> splices);

// Whether it is one of the names, which spaces separate.
bool IsAmong(absl::string_view name, absl::string_view names);

// Assertion functions, and what makes a call of them fail.
struct Assertion {
  absl::string_view names;
  absl::string_view failing;
};

// The row that has the name among its `names`. Null if there is none.
const auto* RowNamed(const auto& table, absl::string_view name) {
  const auto row =
      std::ranges::find_if(table, [&](const auto& one) { return IsAmong(name, one.names); });
  return row == std::end(table) ? nullptr : &*row;
}

// The body of a control test, with `$a` and `$b` made numbers that follow from its random name,
// such that 0 < 2a < b < 2^31.
std::string WithOperands(absl::string_view body, absl::string_view name);

// A doc comment or a docstring.
struct Documentation {
  // Names what it documents, in a way that edits elsewhere do not change.
  std::string owner;
  // A part of the file.
  absl::string_view text;
  // Those that are run as tests.
  std::vector<std::string> examples;
};

// What puts back the documentation of which a patch changed the examples. It may append new ones.
std::vector<Splice> RestoreExamples(const std::vector<Documentation>& original,
                                    const std::vector<Documentation>& patched,
                                    absl::string_view patched_file);

}  // namespace fixrunner::orchestrator
