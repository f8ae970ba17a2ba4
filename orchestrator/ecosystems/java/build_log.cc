#include "orchestrator/ecosystems/java/build_log.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "orchestrator/ecosystems/source_text.h"

namespace fixrunner::orchestrator {
namespace {

constexpr size_t kMaxTextBytes = 4000;

}  // namespace

void JvmBuildLog::AddToSummary(absl::string_view line) {
  // A class's own line goes on with its time, and counts failures that pass when they are retried.
  static const LazyRE2 kTotals = {
      R"((?:^|\] )Tests run: (\d{1,9}), Failures: (\d{1,9}), Errors: (\d{1,9}), Skipped: (\d{1,9}))"
      R"((?:, Flakes: \d+)?\s*$)",
      RE2::Latin1};
  static const LazyRE2 kSomeFailed = {R"(\[ERROR\] .*There are test failures)", RE2::Latin1};
  static const LazyRE2 kDetail = {R"(<<< (FAILURE|ERROR)!|\[ERROR\]   \S)", RE2::Latin1};
  int64_t run = 0;
  int64_t failures = 0;
  int64_t errors = 0;
  int64_t skipped = 0;
  if (RE2::PartialMatch({line.data(), line.size()}, *kTotals, &run, &failures, &errors, &skipped)) {
    summary_.passed += run - failures - errors - skipped;
    summary_.failed += failures + errors;
  }
  const bool some_failed = HasMatch(line, *kSomeFailed);
  if (some_failed) summary_.failed = std::max<int64_t>(summary_.failed, 1);
  if (summary_.text.size() < kMaxTextBytes &&
      (some_failed || failures + errors > 0 || HasMatch(line, *kDetail))) {
    absl::StrAppend(&summary_.text, line, "\n");
  }
}

void JvmBuildLog::Add(absl::string_view line) {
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
      R"(^(\S*\[ERROR\] .*|(\S*Exception:? )*))"
      R"((The forked VM terminated|There was an error in the forked process|There was a timeout .*in the fork))"
      R"(|^> Process 'Gradle Test Executor \d+' finished with non-zero)",
      RE2::Latin1};

  line = line.substr(0, kMaxTextBytes);
  if (absl::EndsWith(line, "] Scanning for projects...")) ++open_builds_;
  if (open_builds_ <= 1) AddToSummary(line);
  if (HasMatch(line, *kSummary)) {
    open_builds_ = std::max(open_builds_ - 1, 0);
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
  if (!lost_test_process_ && HasMatch(line, *kLost)) {
    lost_test_process_ = true;
    summary_.text.insert(0, absl::StrCat(line, "\n"));
  }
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
