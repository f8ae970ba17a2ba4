#pragma once

#include <map>
#include <string>

#include "absl/strings/string_view.h"

namespace fixrunner::orchestrator {

// Reads from Maven's or Gradle's console what their reports lack: the parts of the build that
// failed before their tests, or in the midst of them.
class JvmBuildLog {
 public:
  void Add(absl::string_view line);

  // The message of each Maven module or Gradle task that failed, other than by a failing test.
  std::map<std::string, std::string> Failures() const;
  bool lost_test_process() const { return lost_test_process_; }

 private:
  std::map<std::string, std::string> failures_;
  // The one of `failures_` whose message goes on. May be null.
  std::string* open_ = nullptr;
  std::string compiler_errors_;
  bool lost_test_process_ = false;
};

}  // namespace fixrunner::orchestrator
