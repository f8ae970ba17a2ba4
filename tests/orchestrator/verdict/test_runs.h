#pragma once

#include "absl/strings/str_split.h"
#include "orchestrator/verdict/judge.h"

namespace fixrunner::orchestrator {

// A finished run, from results such as "+passes -fails ~skipped ^passes_on_retry". It exits 1 if
// one fails.
inline TestRun Finished(absl::string_view results) {
  TestRun run{.report = {.expected = true, .complete = true}};
  run.exit.set_outcome(v1::OUTCOME_EXITED);
  run.exit.set_code(0);
  for (const absl::string_view word : absl::StrSplit(results, ' ', absl::SkipEmpty())) {
    v1::TestResult& test = run.report.tests.emplace_back();
    test.set_id(std::string(word.substr(1)));
    test.set_retried(word[0] == '^');
    test.set_status(word[0] == '+' || word[0] == '^' ? v1::TestResult::STATUS_PASSED
                    : word[0] == '-'                 ? v1::TestResult::STATUS_FAILED
                                                     : v1::TestResult::STATUS_SKIPPED);
    if (word[0] == '-') run.exit.set_code(1);
  }
  return run;
}

inline TestRun Exiting(int code, TestRun run) {
  run.exit.set_code(code);
  return run;
}

// The framework never reported its end.
inline TestRun CutShort(int code, absl::string_view results) {
  TestRun run = Exiting(code, Finished(results));
  run.report.complete = false;
  return run;
}

inline TestRun TimedOut(absl::string_view results) {
  TestRun run = CutShort(0, results);
  run.exit.clear_code();
  run.exit.set_outcome(v1::OUTCOME_TIMED_OUT);
  return run;
}

// No framework that we know was involved.
inline TestRun Bare(int code) {
  TestRun run = CutShort(code, "");
  run.report.expected = false;
  return run;
}

}  // namespace fixrunner::orchestrator
