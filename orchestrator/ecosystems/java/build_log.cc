#include "orchestrator/ecosystems/java/build_log.h"

#include "absl/strings/str_cat.h"
#include "orchestrator/ecosystems/source_text.h"

namespace fixrunner::orchestrator {

void JvmBuildLog::Add(absl::string_view line) {
  constexpr size_t kMaxTextBytes = 4000;
  constexpr size_t kMaxFailures = 10'000;
  // Each tool lists its failures last. Any before that are of a build that a test ran.
  static const LazyRE2 kSummary = {R"(\] BUILD (SUCCESS|FAILURE)$|^FAILURE: Build )", RE2::Latin1};
  static const LazyRE2 kFailure = {
      R"(\[ERROR\] Failed to execute goal .*?on project ([^\s:]+): (.*))"
      R"(|^Execution failed for task '(\S+)')",
      RE2::Latin1};
  static const LazyRE2 kMessageEnd = {R"(^\* Try:|-> \[Help \d+\]$)", RE2::Latin1};
  static const LazyRE2 kCompilerError = {R"(\.java:\d+: error: |^e: )", RE2::Latin1};
  static const LazyRE2 kLost = {
      R"(^\S*\[ERROR\] .*(The forked VM terminated without|There was an error in the forked process))"
      R"(|^> Process 'Gradle Test Executor \d+' finished with non-zero)",
      RE2::Latin1};

  line = line.substr(0, kMaxTextBytes);
  if (HasMatch(line, *kSummary)) {
    failures_.clear();
    open_ = nullptr;
  } else if (const auto failure = FirstMatch(line, *kFailure);
             failure && failures_.size() < kMaxFailures) {
    open_ = &failures_[absl::StrCat((*failure)[1], (*failure)[3])];
    *open_ = std::string((*failure)[2]);
  } else if (open_ != nullptr && open_->size() < kMaxTextBytes && !HasMatch(line, *kMessageEnd)) {
    absl::StrAppend(open_, open_->empty() ? "" : "\n", line);
  }
  if (HasMatch(line, *kMessageEnd)) open_ = nullptr;
  if (compiler_errors_.size() < kMaxTextBytes && HasMatch(line, *kCompilerError)) {
    absl::StrAppend(&compiler_errors_, line, "\n");
  }
  lost_test_process_ |= HasMatch(line, *kLost);
}

std::map<std::string, std::string> JvmBuildLog::Failures() const {
  std::map<std::string, std::string> failures;
  for (const auto& [part, message] : failures_) {
    // Surefire's own words vary with its version, but it always points to its reports.
    const bool is_by_tests =
        HasMatch(message, "There (are test failures|were failing tests)|individual test results");
    if (is_by_tests && !lost_test_process_) continue;
    failures[part] =
        HasMatch(message, "Compilation (failed|error)") ? compiler_errors_ + message : message;
  }
  return failures;
}

}  // namespace fixrunner::orchestrator
