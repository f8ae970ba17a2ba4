#pragma once

#include <string>
#include <vector>

#include "fixrunner/v1/run.pb.h"
#include "orchestrator/verdict/test_report.h"

namespace fixrunner::orchestrator {

// One execution of the test command.
struct TestRun {
  v1::Exit exit;
  // Without control tests.
  TestReport report;
  // Control tests were planted, so the exit code says nothing.
  bool had_controls = false;
  // It was asked for fewer tests than the first run.
  bool partial = false;
  // From its output: see ErrorIn and SaysNoTests.
  std::string error;
  bool says_no_tests = false;
};

// The runs of each tree. The first of each is the attempt, and the others confirm it.
struct Observations {
  std::vector<TestRun> baseline;
  std::vector<TestRun> candidate;
  // The tests that must come to pass. Empty: those that fail in the baseline.
  std::vector<std::string> targets;
  // The tests that must pass with the candidate, even if the baseline does not get to them.
  std::vector<std::string> must_still_pass;
  // No fix has shown that they can, so one that fails on both sides is blamed on the environment.
  bool unproven = true;
  // Where no test is named, those that fail as they did before do not count once one is fixed.
  bool tolerate_failing = false;
  // The two lists are a benchmark's, which it read from logs. They may hold names of no test, and
  // leave out the tests that its own fix does not mend.
  bool lists_are_published = false;
};

// The most rounds that settle what is undecided, beyond those that were asked for.
inline constexpr int kMaxDecidingRounds = 20;

struct Judgement {
  // Fixed, not fixed, regressed or flaky.
  v1::Verdict verdict = v1::VERDICT_UNSPECIFIED;
  std::string message;
  // Less `set_aside` and `control`.
  v1::Evidence evidence;
  // Further runs could change the verdict.
  bool worth_confirming = false;
  // Tests may be missing only because their ids vary, which a second baseline would show.
  bool needs_second_baseline = false;
  // What always passed with the patch failed only sometimes without it, and not yet often enough
  // to rule out luck. `undecided` has those tests, unless it is the command as a whole.
  bool needs_more_rounds = false;
  std::vector<std::string> undecided;
  // The names in a published `must_still_pass` that no test answers to. They were left out.
  std::vector<std::string> unknown_names = {};
};

bool Succeeded(const v1::Exit& exit);

// It ended in the ordinary way, with no test to show.
bool FoundNoTests(const TestRun& run);

// Whether the baseline leaves anything to repair.
bool NeedsRepair(const TestRun& baseline, const std::vector<std::string>& targets);
// A warning of targets that the baseline lacks, which may be mistyped. Empty if there are none, or
// if it did not get to all its tests.
std::string DescribeUnknownTargets(const TestRun& baseline,
                                   const std::vector<std::string>& targets);
// How the tests stand before any patch.
v1::Evidence BaselineEvidence(const TestRun& baseline);

// Needs a baseline that NeedsRepair, and at least one run of each tree.
Judgement Judge(const Observations& observations);

}  // namespace fixrunner::orchestrator
