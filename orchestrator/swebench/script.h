#pragma once

#include <set>
#include <string>

#include "absl/strings/string_view.h"

namespace fixrunner::orchestrator {

// A row's `eval_script`, less the steps that put its test files in place and take them away.
struct EvalScript {
  // What comes before SWE-bench's first marker. Empty if it has none.
  std::string preparation;
  // What comes before the second.
  std::string tests;

  static EvalScript Read(absl::string_view text, const std::set<std::string>& test_files);

  // For `bash -c`. It exits as the tests do, and prints the preparation's output only if it ends
  // there.
  std::string Runnable() const;
};

}  // namespace fixrunner::orchestrator
