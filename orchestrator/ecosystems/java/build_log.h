#pragma once

#include <cstdint>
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

  // What Surefire says of the tests of all modules, whether or not that fails the build.
  struct Summary {
    int64_t passed = 0;
    int64_t failed = 0;
    // The lines that tell of failures.
    std::string text;
  };
  const Summary& summary() const { return summary_; }

 private:
  void AddToSummary(absl::string_view line);

  Summary summary_;
  // More than one while a test runs a build of its own.
  int open_builds_ = 0;
  std::map<std::string, std::string> failures_;
  // The one of `failures_` whose message goes on. May be null.
  std::string* open_ = nullptr;
  std::string compiler_errors_;
  bool lost_test_process_ = false;
};

}  // namespace fixrunner::orchestrator
