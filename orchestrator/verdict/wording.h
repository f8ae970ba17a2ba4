#pragma once

#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "fixrunner/v1/run.pb.h"

namespace fixrunner::orchestrator {

// What the judge found in comparing per-test results.
struct Findings {
  v1::Evidence evidence;
  // How many of the evidence's `missing` are targets. The others passed before.
  int missing_targets = 0;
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
};

// The verdict in plain words.
std::string Explain(v1::Verdict verdict, const Findings& findings, const v1::Exit& baseline,
                    const v1::Exit& candidate);

// Such as "exited with code 1", to follow the command's name.
std::string DescribeExit(const v1::Exit& exit);

// The first few, quoted: `"a", "b", "c" and 4 more`.
std::string NameSome(absl::Span<const std::string> names);

// `--target 'a' --target 'b'`, safe to paste into a shell.
std::string AsFlags(absl::string_view flag, absl::Span<const std::string> values);

}  // namespace fixrunner::orchestrator
