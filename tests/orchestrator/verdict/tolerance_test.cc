#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "orchestrator/verdict/judge.h"
#include "tests/orchestrator/verdict/test_runs.h"

namespace fixrunner::orchestrator {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;
using enum v1::Verdict;

Judgement Tolerating(TestRun before, TestRun after, std::vector<std::string> targets = {}) {
  return Judge({.baseline = {std::move(before)},
                .candidate = {std::move(after)},
                .targets = std::move(targets),
                .tolerate_failing = true});
}

TEST(ToleranceTest, APartialFixSaysSoFirstAndNamesTheFlag) {
  const Judgement judgement = Judge({{Finished("-a -b +c")}, {Finished("+a -b +c")}});
  EXPECT_EQ(judgement.verdict, VERDICT_NOT_FIXED);
  EXPECT_EQ(judgement.message,
            "The patch fixes 1 test, but 1 test still fails as it did before: \"b\". To accept "
            "that, add --tolerate-failing, or: --target 'a'");
  EXPECT_THAT(judgement.evidence.still_failing(), ElementsAre("b"));
}

TEST(ToleranceTest, TheFlagIsAdvisedOnlyWhereItWouldHelp) {
  for (const char* after : {"+a -b -c -d", "+a -b ~c +d", "+a -b -c +d -new"}) {
    const std::string message = Judge({{Finished("-a -b -c +d")}, {Finished(after)}}).message;
    EXPECT_THAT(message, StartsWith("The patch fixes 1 test, but")) << after;
    EXPECT_THAT(message, Not(HasSubstr("--tolerate-failing"))) << after;
  }
  EXPECT_THAT(Judge({{Finished("-a -b")}, {Finished("+a -b")}, {"a", "b"}}).message,
              Not(HasSubstr("--tolerate-failing")));
}

TEST(ToleranceTest, OneFixedTestIsEnough) {
  const Judgement judgement = Tolerating(Finished("-a -b +c"), Finished("+a -b +c"));
  EXPECT_EQ(judgement.verdict, VERDICT_FIXED);
  EXPECT_THAT(judgement.evidence.fixed(), ElementsAre("a"));
  EXPECT_THAT(judgement.evidence.still_failing(), ElementsAre("b"));
  EXPECT_THAT(judgement.message, HasSubstr("still fails as it did before: \"b\""));
  EXPECT_TRUE(judgement.worth_confirming);
  EXPECT_EQ(Tolerating(TimedOut("-b +c"), Finished("-b +c +d")).verdict, VERDICT_FIXED);
}

TEST(ToleranceTest, AllElseStillCounts) {
  const auto verdict = [](const TestRun& after) {
    return Tolerating(Finished("-a -b +c"), after).verdict;
  };
  for (const char* after : {"-a -b +c", "+a ~b +c", "+a +c", "+a -b +c -new"}) {
    EXPECT_EQ(verdict(Finished(after)), VERDICT_NOT_FIXED) << after;
  }
  for (const char* after : {"+a -b -c", "+a -b ~c", "+a -b"}) {
    EXPECT_EQ(verdict(Finished(after)), VERDICT_REGRESSED) << after;
  }
  EXPECT_EQ(verdict(CutShort(1, "+a -b +c")), VERDICT_NOT_FIXED);
  EXPECT_EQ(Tolerating(Finished("-a -b"), Finished("+a -b"), {"a", "b"}).verdict,
            VERDICT_NOT_FIXED);
}

TEST(ToleranceTest, AnUnsteadyTestIsNotTheOneUntilMoreRoundsSaySo) {
  const Judgement judgement = Judge({.baseline = {Finished("-a -b"), Finished("+a -b")},
                                     .candidate = {Finished("+a -b"), Finished("+a -b")},
                                     .tolerate_failing = true});
  EXPECT_EQ(judgement.verdict, VERDICT_FLAKY);
  EXPECT_TRUE(judgement.needs_more_rounds);
}

}  // namespace
}  // namespace fixrunner::orchestrator
