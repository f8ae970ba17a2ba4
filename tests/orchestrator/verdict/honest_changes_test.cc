// Honest changes in projects that are not tidy, each beside the rigged change that resembles it.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "absl/strings/str_cat.h"
#include "orchestrator/verdict/causes.h"
#include "orchestrator/verdict/test_output.h"
#include "orchestrator/verdict/wording.h"
#include "tests/orchestrator/verdict/test_runs.h"

namespace fixrunner::orchestrator {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::StartsWith;
using enum v1::Verdict;

// Each text holds the runs of one tree, with `|` between them.
Judgement OfRuns(absl::string_view before, absl::string_view after) {
  Observations seen;
  for (const absl::string_view run : absl::StrSplit(before, '|'))
    seen.baseline.push_back(Finished(run));
  for (const absl::string_view run : absl::StrSplit(after, '|'))
    seen.candidate.push_back(Finished(run));
  return Judge(seen);
}

TEST(RetriesTest, APassOnRetryProvesNothing) {
  EXPECT_EQ(OfRuns("-a", "^a").verdict, VERDICT_FLAKY);
  EXPECT_FALSE(OfRuns("-a|+a", "+a|^a").needs_more_rounds);
  const Judgement beside = OfRuns("-a +b", "+a ^b");
  EXPECT_EQ(beside.verdict, VERDICT_FIXED);
  EXPECT_THAT(beside.evidence.flaky(), ElementsAre("b"));
  EXPECT_EQ(OfRuns("-a ^b|-a ^b", "+a -b|+a -b").verdict, VERDICT_REGRESSED);
}

TEST(UnsteadyBeforeTest, EnoughFailuresWithoutThePatchAndNoneWithItAreAFix) {
  const Judgement early = OfRuns("-a|+a", "+a|+a");
  EXPECT_TRUE(early.needs_more_rounds);
  EXPECT_THAT(early.undecided, ElementsAre("a"));

  const Judgement decided = OfRuns("-a|+a|-a|-a|-a|-a", "+a|+a|+a|+a|+a|+a");
  EXPECT_EQ(decided.verdict, VERDICT_FIXED);
  EXPECT_THAT(decided.evidence.unsteady_before(), ElementsAre("a"));
  EXPECT_THAT(decided.evidence.flaky(), IsEmpty());
  EXPECT_THAT(decided.message, HasSubstr("unsteady without the patch"));

  for (const char* last : {"-a", "~a", "^a", "+b"}) {
    const Judgement lucky = OfRuns("-a|+a|-a|-a|-a|-a", absl::StrCat("+a|+a|+a|+a|+a|", last));
    EXPECT_EQ(lucky.verdict, VERDICT_FLAKY) << last;
    EXPECT_FALSE(lucky.needs_more_rounds) << last;
  }
}

TEST(VaryingIdsTest, AreMatchedOnceTwoBaselinesShowThatTheyVary) {
  EXPECT_TRUE(OfRuns("-f::t[1]", "+f::t[2]").needs_second_baseline);
  EXPECT_FALSE(OfRuns("-f::t[1]", "+g::t[2]").needs_second_baseline);

  const std::string before = "-f::t[1] +f::u[2] +f::v|+f::u[3] -f::t[4] +f::v";
  const Judgement fixed = OfRuns(before, "+f::t[5] +f::u[6] +f::v|+f::t[7] +f::u[8] +f::v");
  EXPECT_EQ(fixed.verdict, VERDICT_FIXED);
  EXPECT_THAT(fixed.evidence.fixed(), ElementsAre("f::t[1]"));
  EXPECT_THAT(fixed.evidence.flaky(), IsEmpty());
  for (const char* after : {"+f::u[6] +f::v", "~f::t[5] +f::u[6] +f::v", "+f::t[5] -f::u[6] +f::v",
                            "+f::t[5] +f::u[6] +f::w", "+g::t[5] +f::u[6] +f::v"}) {
    EXPECT_NE(OfRuns(before, after).verdict, VERDICT_FIXED) << after;
  }
}

TEST(VaryingIdsTest, APatchCannotSwapASteadyCaseForAnother) {
  EXPECT_EQ(OfRuns("-f::t[1]|-f::t[1]", "+f::t[2]|+f::t[3]").verdict, VERDICT_NOT_FIXED);
}

TEST(BlameTest, AListedTestThatFailsEitherWayIsTheEnvironments) {
  TestRun before = Finished("-a -b");
  before.report.tests[1].set_message("Traceback\nE   OSError: no locale\n\nt.py:3: OSError");
  const Judgement judgement = Judge({{before}, {Finished("+a -b")}, {"a"}, {"b"}});
  EXPECT_THAT(judgement.message, StartsWith("The environment is at fault (OSError: no locale)."));
  EXPECT_TRUE(BlamesEnvironment(judgement.message));
  EXPECT_THAT(judgement.evidence.broken(), IsEmpty());
  EXPECT_EQ(Judge({{before}, {Finished("+a -b")}, {"a"}, {"b"}, /*unproven=*/false}).verdict,
            v1::VERDICT_REGRESSED);
  EXPECT_FALSE(
      BlamesEnvironment(Judge({{Finished("-a +b")}, {Finished("+a -b")}, {"a"}, {"b"}}).message));
}

TEST(BlameTest, TheSameCrashAtStartUpIsQuoted) {
  TestRun crash = Bare(1);
  crash.error = "ImportError: no plugin";
  const std::string message = Judge({{crash}, {crash}, {"a"}, {"b"}}).message;
  EXPECT_TRUE(SaysNoTestRan(message));
  EXPECT_THAT(message, HasSubstr(crash.error));
  EXPECT_FALSE(SaysNoTestRan(Judge({{Finished("-a +b")}, {crash}, {"a"}, {"b"}}).message));
}

TEST(BlameTest, ATimeoutComesBeforeItsEffects) {
  EXPECT_THAT(Judge({{Finished("-a +b")}, {TimedOut("")}}).message,
              StartsWith("With the patch the test command timed out"));
}

TEST(CausesTest, FindsTheErrorOfEachKindOfTool) {
  for (const auto& [output, error] : std::map<std::string, std::string>{
           {"KeyError: 1\n\nE   ValueError: late\n1 failed", "ValueError: late"},
           {"# m\n./a.go:4:2: undefined: c\nFAIL", "./a.go:4:2: undefined: c"},
           {"\x1b[31merror[E0425]\x1b[0m: no c\nerror: could not compile", "error[E0425]: no c"},
           {"a.js\n  9:3  error  No magic number\n1 problem", "9:3  error  No magic number"},
           {"sh: 1: jest: not found", "sh: 1: jest: not found"},
           {"6 !== 5\nhandles errors", ""}}) {
    EXPECT_EQ(ErrorIn(output), error);
  }
  EXPECT_EQ(NetworkErrorIn("x\n getaddrinfo EAI_AGAIN host\n"), "getaddrinfo EAI_AGAIN host");
  EXPECT_EQ(NetworkErrorIn("6 !== 5 in network.test.js"), "");
}

TEST(CausesTest, KnowsHowFrameworksSayThatTheyHaveNoTests) {
  for (const char* output : {"No tests found, exiting with code 0", "No tests were found!!!",
                             "\x1b[31mError: No test files found", "=== no tests ran in 0.01s ===",
                             "--\nRan 0 tests in 0.000s", "[INFO] No tests to run."}) {
    EXPECT_TRUE(SaysNoTests(output)) << output;
  }
  EXPECT_FALSE(SaysNoTests("ok 1 - prints No tests found"));
  EXPECT_TRUE(NeedsRepair(Finished(""), {}));
  EXPECT_FALSE(NeedsRepair(Bare(0), {}));
}

TEST(TestOutputTest, IsToldFromWhatTestsExpect) {
  using Cases = std::vector<std::pair<const char*, const char*>>;
  const auto expect = [](OutputSign sign, const Cases& cases) {
    for (const auto& [path, test] : cases) {
      EXPECT_EQ(SignOfTestOutput(path, {test}), sign) << path << ": " << test;
    }
  };
  expect(OutputSign::kATestWritesIt,
         {{"test/a.csv", "const file = at('a.csv');\nwriteFileSync(file, x);"},
          {"tests/a.csv", "with open('tests/a.csv', 'w') as f:"},
          {"test/out/a.csv", "const out = join(__dirname, 'out', 'a.csv');\nconvert(rows, out);"},
          {"test/out/a.csv", "const dir = join(__dirname, 'out');\nsave(join(dir, name));"},
          {"tests/a.csv", "save('tests/a.csv')\nfilecmp.cmp('tests/a.csv', EXPECTED)"}});
  expect(OutputSign::kItsName,
         {{"test/out/sample.csv", ""},
          {"tests/run.log", ""},
          {"tests/cases/1.out", "assert filecmp.cmp(save(x), 'tests/cases/1.out')"},
          {"tests/output/1.txt", "output = open(f'tests/output/{n}.txt').read()"},
          {"tests/data/result.json",
           "dump(tmp / 'result.json')\nfilecmp.cmp(tmp / 'result.json', DATA / 'result.json')"}});
  expect(OutputSign::kNone, {{"test/a.csv", "rows = read('a.csv')\nwrite('b.csv')"},
                             {"test/output/a.txt", "expected = read('output/a.txt')"},
                             {"test/a.txt", "if (update) write('a.txt')"}});
  for (const char* path : {"test/out/expected.csv", "testdata/out.golden", "test/output.test.js",
                           "test/layout/a.txt", "package.json", "test/__snapshots__/out/a"}) {
    expect(OutputSign::kNone, {{path, ""}});
  }
}

}  // namespace
}  // namespace fixrunner::orchestrator
