#include <gmock/gmock.h>
#include <google/protobuf/text_format.h>
#include <gtest/gtest.h>

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "cli/view/github_actions.h"
#include "cli/view/markdown.h"
#include "cli/view/progress.h"
#include "cli/view/result.h"
#include "cli/view/steps.h"
#include "cli/view/summary.h"

namespace fixrunner::cli {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::StartsWith;

v1::Run RunOf(const std::string& text) {
  v1::Run run;
  EXPECT_TRUE(google::protobuf::TextFormat::ParseFromString(text, &run));
  return run;
}

constexpr const char* kCheck = R"run(
    id: "abcdef0123" check { base: "main" head: "pr" } status: RUN_STATUS_FAILED
    verdict: VERDICT_REGRESSED message: "2 tests broke."
    evidence {
      kind: KIND_PER_TEST fixed: "proves" broken: ["breaks", "deleted"] still_failing: "red"
      flaky: "coin" vacuous: "idle" rewritten: "changed" settings_changed: "package.json"
      removed: ["deleted", "dropped", "old name"] renamed { before: "old name" after: "new name" }
      failures { id: "breaks" message: "1 !== 2\n    at f (t.js:4:1)" path: "t.js" line: 4 }
      hunks { path: "a.js" line: 3 lines: 2 state: STATE_UNTESTED }
      hunks { path: "a.js" line: 9 old_lines: 1 state: STATE_UNTESTED }
      hunks { path: "a.js" line: 20 lines: 1 state: STATE_NEEDED }
      hunks { path: "b.js" line: 1 lines: 1 state: STATE_NOT_TRIED }
      suspicious { path: "a.js" line: 20 reason: "It compares with 100%." }
    }
    attempts { number: 1 phase: PHASE_INITIAL_TEST cached: true tests { passed: 4 }
               command { exit { outcome: OUTCOME_EXITED code: 0 } } }
    attempts {
      number: 2 phase: PHASE_AFTER_PATCH status: RUN_STATUS_FAILED tests { passed: 3 failed: 2 }
      command { stdout: "a stack trace" exit { outcome: OUTCOME_EXITED code: 1 } }
      checks { kind: KIND_WITHOUT_CHANGE tests { passed: 4 failed: 1 }
               command { exit { outcome: OUTCOME_EXITED code: 1 } } }
      checks { kind: KIND_CONFIRM_CANDIDATE round: 1 tests { passed: 3 failed: 2 }
               command { exit { outcome: OUTCOME_EXITED code: 1 } } }
      checks { kind: KIND_WITHOUT_HUNK subject: "a.js:3" }
      checks { kind: KIND_WITHOUT_HUNK subject: "a.js:9" }
    })run";

TEST(CheckViewTest, GivesTheVerdictThenWhatNeedsALookThenTheProof) {
  EXPECT_EQ(ResultText(RunOf(kCheck), {}), R"(regressed: 2 tests broke.

Broken (2)  passed on base, fails on the new code
  breaks  t.js:4
      1 !== 2
  deleted  removed or skipped, so its old version was run

Removed (1)  ran before the change, and no longer does
  dropped

Rewritten (1)  its old version fails on the new code, so the behaviour changed
  changed

Vacuous (1)  new, and passes without the change too
  idle

Untested (2)  every test still passes with this hunk undone
  a.js:3-4
  a.js:9  1 line deleted

Suspicious (1)  may serve the tests and not the users
  a.js:20
      It compares with 100%.

Settings changed (1)
  package.json

Still failing (1)  does not decide the verdict
  red

Flaky (1)  both passes and fails on the same code
  coin

Proof (1)  fails without the change, passes with it
  proves

Hunks      1 of 4 was not tried; --hunks N tries more
)");
}

TEST(CheckViewTest, NamesItsStepsAndTellsOfAllHunksInOneLine) {
  const v1::Run run = RunOf(kCheck);
  const std::string steps =
      "  ✓ base                4 passed · cached\n"
      "  ✗ head                3 passed, 2 failed · 0ms\n"
      "  · without the change  4 passed, 1 failed · 0ms\n"
      "  · confirm 1           head · 3 passed, 2 failed · 0ms\n"
      "  · hunks               undone in 2 runs of the tests\n";
  EXPECT_EQ(StepLines(run, {}), steps);
  EXPECT_THAT(StepLines(run, {}, /*each_hunk=*/true), HasSubstr("without a.js:9"));

  Progress progress({}, /*verbose=*/false, /*of_check=*/true);
  v1::RunEvent event;
  *event.mutable_attempt() = run.attempts(0);
  std::string live = progress.Take(event);
  event.mutable_status()->set_status(v1::RUN_STATUS_RUNNING);
  event.mutable_status()->set_message("undoing");
  live += progress.Take(event);
  EXPECT_EQ(progress.activity(), "undoing");
  *event.mutable_attempt() = run.attempts(1);
  EXPECT_EQ(live + progress.Take(event), steps);
}

TEST(SummaryTest, TheMessageLosesOnlyWhatTheListsRepeat) {
  v1::Run run = RunOf(R"(evidence { still_failing: ["b\"c", "d"] set_aside: "t.js" })");
  const auto shown = [&](const std::string& message) {
    run.set_message(message);
    return Summarise(run).message;
  };
  EXPECT_EQ(
      shown(R"(9 tests still fail: "b\"c", "d" and 7 more. To accept that, add )"
            R"(--tolerate-failing, or: --target 'it'\''s' --target 'e' Set aside as )"
            R"(protected: "t.js". If the fix needs that, add: --allow './t.js' No run is left.)"),
      "9 tests still fail. To accept that, add --tolerate-failing. No run is left.");
  EXPECT_EQ(shown("To accept that, add: --target 'a' --target 'b'"),
            "To accept that, add --target ID for each.");
  EXPECT_EQ(shown(R"(It changed files: "x".)"), R"(It changed files: "x".)");
}

TEST(SummaryTest, ShowsOutputOnlyWhereNoMessageSaysWhy) {
  v1::Run run = RunOf(kCheck);
  EXPECT_THAT(Summarise(run).output, IsEmpty());
  v1::Exit& exit = *run.mutable_attempts(1)->mutable_command()->mutable_exit();
  exit.set_outcome(v1::OUTCOME_TIMED_OUT);
  EXPECT_THAT(Summarise(run).output, ElementsAre("a stack trace"));
  exit.set_outcome(v1::OUTCOME_EXITED);
  run.mutable_evidence()->clear_failures();
  EXPECT_THAT(Summarise(run).output, ElementsAre("a stack trace"));
  // What failed before the change is no reason for the verdict.
  run.mutable_attempts()->SwapElements(0, 1);
  EXPECT_THAT(Summarise(run).output, IsEmpty());
}

TEST(SummaryTest, AGistLeavesOutFramesAndBanners) {
  EXPECT_THAT(GistLines("def test():\n>   assert f() == 5\nE   assert -1 == 5\n\nt.py:4: Error"),
              ElementsAre("assert -1 == 5"));
  EXPECT_THAT(
      GistLines("Traceback (most recent call last):\n  File \"t.py\"\n    f()\nKeyError: 1"),
      ElementsAre("KeyError: 1"));
  EXPECT_THAT(GistLines("=== RUN   TestA\n    a_test.go:7: got 1\n--- FAIL: TestA (0.00s)"),
              ElementsAre("a_test.go:7: got 1"));
  EXPECT_THAT(
      GistLines(
          "printed\nthread 'a' panicked at a.rs:2:9:\nboom\nnote: run with `RUST_BACKTRACE=1`"),
      ElementsAre("thread 'a' panicked at a.rs:2:9:", "boom"));
  EXPECT_THAT(GistLines("expected: <5>\n\tat a.B.c(B.java:9)\n\t... 3 more"),
              ElementsAre("expected: <5>"));
}

TEST(MarkdownTest, UnprovenFailsOnlyIfTheStatusSaysSo) {
  EXPECT_THAT(ResultMarkdown(RunOf("verdict: VERDICT_UNPROVEN status: RUN_STATUS_PASSED")),
              StartsWith("### ⚠️"));
  EXPECT_THAT(ResultMarkdown(RunOf("verdict: VERDICT_UNPROVEN status: RUN_STATUS_FAILED")),
              StartsWith("### ❌"));
}

TEST(MarkdownTest, StaysShortWhateverTheRunHolds) {
  v1::Run run = RunOf(kCheck);
  const std::string noise(5000, '`');
  run.set_message(noise);
  v1::Evidence& evidence = *run.mutable_evidence();
  for (auto* list :
       {evidence.mutable_broken(), evidence.mutable_fixed(), evidence.mutable_removed(),
        evidence.mutable_vacuous(), run.mutable_warnings()}) {
    list->Clear();
    for (int i = 0; i < 200; ++i) list->Add(absl::StrCat(noise, i));
  }
  const std::string markdown = ResultMarkdown(run);
  EXPECT_LT(markdown.size(), 32'000);
  EXPECT_LT(std::ranges::count(markdown, '\n'), 50);
  EXPECT_THAT(markdown, AllOf(HasSubstr("**Broken (200)**"), HasSubstr("and 199 more")));
}

TEST(GitHubActionsTest, AnnotatesLinesFromTheRepositorysRoot) {
  EXPECT_EQ(
      Annotations(RunOf(kCheck).evidence(), "a,b:c"),
      "::error file=a%2Cb%3Ac/t.js,line=4,title=Broken test::breaks passed before this "
      "change, and fails with it.%0A1 !== 2\n"
      "::error title=Broken test::deleted passed before this change, and fails with it.\n"
      "::warning file=a%2Cb%3Ac/a.js,line=20,title=Suspicious code::It compares with 100%25.\n"
      "::warning file=a%2Cb%3Ac/a.js,line=3,endLine=4,title=Untested change::Every test still "
      "passes with this edit undone.\n"
      "::warning file=a%2Cb%3Ac/a.js,line=9,title=Untested change::Every test still passes "
      "with the 1 line deleted here put back.\n");
}

TEST(GitHubActionsTest, OtherTextIsNoCommand) {
  EXPECT_EQ(WithoutWorkflowCommands("::a::\n \t\u2003::b::\rx ##[c]\r::d::"),
            "\\u003a:a::\n \t\u2003\\u003a:b::\rx ##\\u005bc]\r\\u003a:d::");
  EXPECT_EQ(WithoutWorkflowCommands("  t.py::test ## [x]\n"), "  t.py::test ## [x]\n");
}

}  // namespace
}  // namespace fixrunner::cli
