#pragma once

#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "fixrunner/v1/run.pb.h"

namespace fixrunner::orchestrator {

struct TestRun;

// What the judge found in comparing per-test results.
struct Findings {
  v1::Evidence evidence;
  // How many of the evidence's `missing` are targets. The others passed before.
  int missing_targets = 0;
  // Targets that fail on both sides of a patch that made progress. They are not yet in `evidence`.
  std::vector<std::string> failing_as_before;
  // The request names no test that must pass, so --tolerate-failing applies.
  bool may_tolerate = false;
  // Failures of tests that neither passed nor failed in the baseline.
  std::vector<std::string> new_failures;
  // Skipped tests that the baseline did not get to, so that the patch may be why.
  std::vector<std::string> new_skips;
  // The baseline crashed, timed out, or failed for a reason that is in no test's result.
  bool crash_is_target = false;
  // The candidate had to finish a run with tests in it, and did not.
  bool crash_remains = false;
  // The candidate's command failed for a reason that is in no test's result.
  bool exit_is_unexplained = false;
  bool rerun_was_cut_short = false;
  // See Judgement::undecided.
  std::vector<std::string> undecided;
  // Tests that must still pass and fail without the patch too, and the error of the first.
  std::vector<std::string> failing_regardless;
  std::string their_error;
  // What kept any test from running, if it is the same with the patch and without.
  std::string start_up_error;
};

// The verdict in plain words.
std::string Explain(v1::Verdict verdict, const Findings& findings, const v1::Exit& baseline,
                    const v1::Exit& candidate);

// How the tests stand without a patch, when that is not well.
std::string DescribeBaseline(const TestRun& baseline);

// Whether one of these messages says that no patch could have done better.
bool BlamesEnvironment(absl::string_view message);

// Whether it says that the same error stopped the tests with the patch and without it.
bool SaysNoTestRan(absl::string_view message);

// How to give a step more time, beginning with a space. Empty unless it timed out.
std::string TimeoutAdvice(absl::string_view step, const v1::Exit& exit);

// Such as "exited with code 1", to follow the command's name.
std::string DescribeExit(const v1::Exit& exit);

// The first few, quoted: `"a", "b", "c" and 4 more`.
std::string NameSome(absl::Span<const std::string> names);

// `--target 'a' --target 'b'`, safe to paste into a shell.
std::string AsFlags(absl::string_view flag, absl::Span<const std::string> values);

}  // namespace fixrunner::orchestrator
