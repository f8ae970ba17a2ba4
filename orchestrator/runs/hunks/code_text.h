#pragma once

#include <set>
#include <string>
#include <vector>

#include "orchestrator/trees/tree.h"

namespace fixrunner::orchestrator {

using Names = std::set<std::string, std::less<>>;

// Whether it is a program's text, as against documentation, data or declarations that never run.
bool IsCode(absl::string_view path, const File& file);

// The identifiers in a text.
Names NamesIn(absl::string_view text);

// What can be told of a source file in any language without parsing it. Lines count from 0, and a
// range of them leaves out its end. The text must outlive it.
class CodeText {
 public:
  CodeText(absl::string_view path, absl::string_view text);

  int lines() const { return static_cast<int>(starts_.size()) - 1; }
  absl::string_view Text(int begin, int end) const { return Part(text_, begin, end); }
  // As long as the text, with spaces for comments and docstrings, and a run of `"` for each string.
  absl::string_view Mask(int begin, int end) const { return Part(mask_, begin, end); }
  // The same, with its strings as they are.
  std::string Code(int begin, int end) const;
  // The code without the layout that means nothing.
  std::string Essence(int begin, int end) const;

  // The nearest line above that is indented less, or -1.
  int Parent(int line) const { return parents_[line]; }
  // One past the lines that have it as an ancestor.
  int EndOfBlock(int line) const;
  // The name of the function whose definition starts on the line. Empty if none does.
  absl::string_view FunctionAt(int line) const;

 private:
  absl::string_view Part(absl::string_view whole, int begin, int end) const {
    return whole.substr(starts_[begin], starts_[end] - starts_[begin]);
  }
  void FindParents();

  absl::string_view text_;
  bool is_python_;
  // Else any space may mean something.
  bool is_known_language_;
  std::string mask_;
  // Of each line, and then the text's end.
  std::vector<size_t> starts_;
  std::vector<int> parents_;
};

}  // namespace fixrunner::orchestrator
