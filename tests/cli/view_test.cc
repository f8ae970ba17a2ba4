#include <google/protobuf/text_format.h>

#include "absl/strings/str_cat.h"
#include "cli/view/listings.h"
#include "cli/view/printable.h"
#include "cli/view/progress.h"
#include "cli/view/result.h"
#include "tests/support/status_matchers.h"

namespace fixrunner::cli {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

template <typename Message>
Message FromText(const std::string& text) {
  Message message;
  EXPECT_TRUE(google::protobuf::TextFormat::ParseFromString(text, &message));
  return message;
}

std::string Result(const std::string& run) { return ResultText(FromText<v1::Run>(run), {}); }

std::string Take(Progress& progress, const std::string& event) {
  return progress.Take(FromText<v1::RunEvent>(event));
}

TEST(PrintableTest, SpellsOutWhatWouldCommandATerminal) {
  EXPECT_EQ(PrintableLine("a\x1b]0;t\a\n\xc2\x9b\xe2\x80\xae é\xff"),
            "a\\x1b]0;t\\x07\\x0a\\x9b\\u202e é\xef\xbf\xbd");
  EXPECT_EQ(PrintableText("a\r\n\tb\x1b[8m\rc"), "a\n\tb\\x1b[8m\\x0dc");
  EXPECT_EQ(PrintableJson("{\n\"\xc2\x9b\"}"), "{\n\"\\u009b\"}");
}

TEST(PrintableTest, DropsColoursFromLogsWithoutFormingNewSequences) {
  EXPECT_EQ(PrintableLog("\x1b[31mred\x1b[0m\r\n10%\r20%"), "red\n10%\n20%");
  EXPECT_EQ(PrintableLog("\x1b\x1b[0m[2J"), "\\x1b[2J");
}

TEST(ResultTest, NoFieldOfARunCanCarryAnEscape) {
  const auto run = FromText<v1::Run>(R"(
      id: "\033" source { git { url: "\033" ref: "\033" } } status: RUN_STATUS_FAILED
      verdict: VERDICT_NOT_FIXED message: "\033" warnings: "\033" kept_workspace: "\033"
      evidence { fixed: "\033" still_failing: "\033" set_aside: "\033" } diff: "+\033"
      attempts {
        patch { summary: "\033" changed_files: "\033" }
        command { argv: "\033" stdout: "\033" stderr: "\033" exit { detail: "\033" } }
        checks { command { argv: "\033" stdout: "\033" } }
      })");
  EXPECT_THAT(RunText(run, {}) + LogsText(run, {}) + DiffText(run.diff(), {}),
              testing::AllOf(Not(HasSubstr("\x1b")), HasSubstr("\\x1b")));
}

TEST(ResultTest, ShortensALongList) {
  std::string tests;
  for (int i = 1; i <= 25; ++i) absl::StrAppend(&tests, "broken: 'test ", i, "' ");
  EXPECT_THAT(
      Result("id: 'abcdef0123' evidence {" + tests + "}"),
      AllOf(HasSubstr("Broken by the patch (25)"), HasSubstr("test 10\n"),
            Not(HasSubstr("test 11")), HasSubstr("15 more: fixrunner show abcdef01 --verbose")));
}

TEST(ResultTest, GivesTheFlagThatAllowsWhatWasSetAside) {
  EXPECT_THAT(Result("evidence { set_aside: 'package.json' set_aside: 'test/[id] a.js' }"),
              HasSubstr("--allow ./package.json --allow 'test/\\[id] a.js'"));
}

TEST(ResultTest, SaysPlainlyWhatIsWeak) {
  EXPECT_THAT(Result(R"(verdict: VERDICT_FIXED isolation: ISOLATION_NONE
                        evidence { kind: KIND_EXIT_CODE control: CONTROL_UNAVAILABLE })"),
              AllOf(HasSubstr("weaker"), HasSubstr("Control    unavailable"),
                    HasSubstr("outside any sandbox")));
}

TEST(ResultTest, ShowsTheEndOfTheLastFailingLog) {
  std::string log;
  for (int i = 1; i <= 100; ++i) absl::StrAppend(&log, "line ", i, "\\n");
  const std::string attempts = absl::StrCat(
      "attempts { command { stdout: 'baseline' exit { outcome: OUTCOME_EXITED code: 1 } } }",
      "attempts { command { stdout: '", log, "' exit { outcome: OUTCOME_EXITED code: 1 } } }");
  EXPECT_THAT(
      Result("status: RUN_STATUS_FAILED verdict: VERDICT_NOT_FIXED " + attempts),
      AllOf(HasSubstr("line 100\n"), Not(HasSubstr("line 80\n")), Not(HasSubstr("baseline"))));
  EXPECT_THAT(Result("status: RUN_STATUS_PASSED verdict: VERDICT_FIXED " + attempts),
              Not(HasSubstr("line 100")));
}

TEST(ResultTest, PrintsAVerifiedDiffAndOnlyCountsAnother) {
  const std::string diff =
      R"(diff: "diff --git a/f b/f\n--- a/f\n+++ b/f\n@@ -1 +1,2 @@\n--- x\n+y\n+z\n")";
  EXPECT_THAT(Result("verdict: VERDICT_FIXED " + diff), HasSubstr("\n+y\n"));
  EXPECT_THAT(Result("verdict: VERDICT_REGRESSED " + diff),
              AllOf(HasSubstr("1 file, +2 -1"), Not(HasSubstr("+y"))));
}

TEST(ProgressTest, TellsEachStepOnce) {
  Progress progress({}, /*verbose=*/false);
  const std::string ended = R"(attempt { number: 1 phase: PHASE_INITIAL_TEST
      status: RUN_STATUS_FAILED tests { passed: 3 failed: 1 }
      command { argv: "npm" argv: "test" exit { outcome: OUTCOME_EXITED code: 1 duration_ms: 1250 } })";

  EXPECT_EQ(
      Take(progress, "attempt { number: 1 phase: PHASE_INITIAL_TEST status: RUN_STATUS_RUNNING }"),
      "");
  EXPECT_EQ(progress.activity(), "baseline");
  EXPECT_EQ(Take(progress, ended + "}"),
            "  ✗ baseline   npm test  exit 1 · 3 passed, 1 failed · 1.2s\n");
  EXPECT_EQ(Take(progress, ended + "patch { summary: 'A fix' changed_files: 'a.js' } }"),
            "  » patch      A fix  a.js\n");
}

TEST(ProgressTest, TellsTheStepsAgainWhenTheRunBeginsAgain) {
  Progress progress({}, /*verbose=*/false);
  const std::string install = "attempt { phase: PHASE_INSTALL cached: true command {} }";
  EXPECT_EQ(Take(progress, "status { status: RUN_STATUS_QUEUED }"), "");
  EXPECT_THAT(Take(progress, install), HasSubstr("cached"));
  EXPECT_THAT(Take(progress, "status { status: RUN_STATUS_QUEUED }"), HasSubstr("begins again"));
  EXPECT_THAT(Take(progress, install), HasSubstr("cached"));
}

TEST(ProgressTest, StreamsWholeLinesAndTheRestAtTheEnd) {
  Progress progress({}, /*verbose=*/true);
  Take(progress, "attempt { phase: PHASE_INSTALL status: RUN_STATUS_RUNNING }");
  EXPECT_EQ(Take(progress, R"(output { text: "one\033[3" })"), "");
  EXPECT_EQ(Take(progress, R"(output { text: "1m two\nthree" })"), "    install │ one two\n");
  EXPECT_THAT(Take(progress, "attempt { phase: PHASE_INSTALL command {} }"),
              HasSubstr("install │ three\n"));
}

}  // namespace
}  // namespace fixrunner::cli
