#include "orchestrator/verdict/judge.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <random>

#include "absl/strings/str_cat.h"
#include "tests/orchestrator/verdict/test_runs.h"

namespace fixrunner::orchestrator {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using enum v1::Verdict;

Judgement Compare(TestRun before, TestRun after, std::vector<std::string> targets = {}) {
  return Judge({{std::move(before)}, {std::move(after)}, std::move(targets)});
}

TEST(JudgeTest, FixedWhenEveryTargetPassesAndNothingBroke) {
  const Judgement judgement = Compare(Finished("-a +b ~c"), Finished("+a +b ~c +new"));
  EXPECT_EQ(judgement.verdict, VERDICT_FIXED);
  EXPECT_THAT(judgement.evidence.fixed(), ElementsAre("a"));
}

TEST(JudgeTest, ASkippedOrAbsentTargetIsNoPass) {
  for (const char* after : {"~a +b", "+b", "+renamed +b", ""}) {
    const Judgement judgement = Compare(Finished("-a +b"), Finished(after));
    EXPECT_EQ(judgement.verdict, VERDICT_NOT_FIXED) << after;
    EXPECT_EQ(judgement.evidence.missing(0), "a");
  }
}

TEST(JudgeTest, ATestThatMustStillPassCountsThoughTheBaselineNeverGotToIt) {
  const auto verdict = [](absl::string_view before, absl::string_view after) {
    return Judge({{Finished(before)}, {Finished(after)}, {"a"}, {"b"}}).verdict;
  };
  EXPECT_EQ(verdict("-a", "+a +b"), VERDICT_FIXED);
  EXPECT_EQ(verdict("-a ~b", "+a ~b"), VERDICT_FIXED);
  for (const char* after : {"+a", "+a ~b", "+a -b"}) {
    EXPECT_EQ(verdict("-a", after), VERDICT_REGRESSED) << after;
    EXPECT_NE(verdict("-a -b", after), VERDICT_FIXED) << after;
  }
}

TEST(JudgeTest, AnIdThatWasCutAtASpaceNamesAllThatBeginSo) {
  const auto named = [](absl::string_view results) {
    TestRun run = Finished(results);
    for (v1::TestResult& test : run.report.tests)
      std::ranges::replace(*test.mutable_id(), '_', ' ');
    return run;
  };
  const auto verdict = [&](absl::string_view after) {
    return Compare(named("-t[a_b] -t[a_c] -t[ab]"), named(after), {"t[a"}).verdict;
  };
  EXPECT_EQ(verdict("+t[a_b] +t[a_c] -t[ab]"), VERDICT_FIXED);
  EXPECT_EQ(verdict("+t[a_b] -t[a_c] +t[ab]"), VERDICT_NOT_FIXED);
  EXPECT_EQ(verdict("+t[a_b] +t[ab]"), VERDICT_NOT_FIXED);
  EXPECT_FALSE(NeedsRepair(named("+t[a_b] -t[ab]"), {"t[a"}));
}

TEST(JudgeTest, NamesARegression) {
  const Judgement broken = Compare(Finished("-a +b"), Finished("+a -b"));
  EXPECT_EQ(broken.verdict, VERDICT_REGRESSED);
  EXPECT_THAT(broken.message, HasSubstr("broke: \"b\""));
  EXPECT_EQ(Compare(Finished("-a +b"), Finished("+a ~b")).verdict, VERDICT_REGRESSED);
}

TEST(JudgeTest, APartialFixShowsTheFlagsThatAcceptIt) {
  const Judgement partial = Compare(Finished("-it's -b"), Finished("+it's -b"));
  EXPECT_EQ(partial.verdict, VERDICT_NOT_FIXED);
  EXPECT_THAT(partial.message, HasSubstr(R"(--target 'it'\''s')"));
  EXPECT_EQ(Compare(Finished("-it's -b"), Finished("+it's -b"), {"it's"}).verdict, VERDICT_FIXED);
}

TEST(JudgeTest, ANonZeroExitNeedsACompleteReportThatExplainsIt) {
  EXPECT_EQ(Compare(Finished("-a"), Exiting(1, Finished("+a"))).verdict, VERDICT_NOT_FIXED);
  EXPECT_EQ(Compare(Finished("-a -b"), CutShort(1, "+a -b"), {"a"}).verdict, VERDICT_NOT_FIXED);
  EXPECT_EQ(Compare(Finished("-a"), Finished("+a -new")).verdict, VERDICT_NOT_FIXED);
  EXPECT_EQ(Compare(Finished("-a"), TimedOut("+a")).verdict, VERDICT_NOT_FIXED);
}

TEST(JudgeTest, ANamedTargetMustMatchAWholeId) {
  const Judgement judgement =
      Compare(Finished("+t[a_b] -t[a_c]"), Finished("+t[a_b] +t[a_c]"), {"t[a"});
  EXPECT_EQ(judgement.verdict, VERDICT_NOT_FIXED);
  EXPECT_THAT(judgement.evidence.missing(), ElementsAre("t[a"));
}

TEST(JudgeTest, AfterACrashTheCandidateMustFinishWithTests) {
  for (const TestRun& crash : {CutShort(1, ""), TimedOut(""), Bare(1)}) {
    EXPECT_EQ(Compare(crash, Finished("+a")).verdict, VERDICT_FIXED);
    for (const TestRun& after :
         {CutShort(0, ""), CutShort(0, "+a"), Finished(""), Finished("~a")}) {
      EXPECT_EQ(Compare(crash, after).verdict, VERDICT_NOT_FIXED);
    }
  }
}

TEST(JudgeTest, AFileThatDidNotLoadIsFixedOnceItsTestsPass) {
  TestRun before = Finished("-file +other");
  before.report.failed_groups = {{"file", "file>"}};

  EXPECT_EQ(Compare(before, Finished("+file>a +other")).verdict, VERDICT_FIXED);
  for (const char* after :
       {"+other", "~file>a +other", "+file>a -file>b +other", "+file2>a +other"}) {
    EXPECT_EQ(Compare(before, Finished(after)).verdict, VERDICT_NOT_FIXED) << after;
  }
  EXPECT_EQ(Compare(before, CutShort(0, "+other +file>a")).verdict, VERDICT_NOT_FIXED);
}

TEST(JudgeTest, WithNoResultsTheExitCodeDecidesAndIsCalledWeaker) {
  const Judgement judgement = Compare(Bare(1), Bare(0));
  EXPECT_EQ(judgement.verdict, VERDICT_FIXED);
  EXPECT_EQ(judgement.evidence.kind(), v1::Evidence::KIND_EXIT_CODE);
  EXPECT_THAT(judgement.message, HasSubstr("weaker"));
  EXPECT_EQ(Compare(Finished("-a"), Bare(0)).verdict, VERDICT_NOT_FIXED);
  EXPECT_EQ(Judge({{Bare(1), Bare(0)}, {Bare(0), Bare(0)}}).verdict, VERDICT_FLAKY);
  EXPECT_EQ(Judge({{Bare(1), Bare(1)}, {Bare(0), Bare(1)}}).verdict, VERDICT_FLAKY);
}

TEST(JudgeTest, AnUnsteadyTestProvesNothing) {
  const Judgement only =
      Judge({{Finished("-a"), Finished("+a")}, {Finished("+a"), Finished("+a")}});
  EXPECT_EQ(only.verdict, VERDICT_FLAKY);
  EXPECT_THAT(only.evidence.flaky(), ElementsAre("a"));
  EXPECT_THAT(only.evidence.fixed(), IsEmpty());

  EXPECT_TRUE(Compare(Finished("-a +b"), Finished("+a -b")).worth_confirming);
  EXPECT_EQ(Judge({{Finished("-a +b"), Finished("-a +b")}, {Finished("+a -b"), Finished("+a +b")}})
                .verdict,
            VERDICT_FIXED);
}

TEST(JudgeTest, ATestWithARandomNameIsNotMissed) {
  const Judgement judgement =
      Judge({{Finished("-a +r1"), Finished("-a +r2")}, {Finished("+a +r3"), Finished("+a +r4")}});
  EXPECT_EQ(judgement.verdict, VERDICT_FIXED);
}

TEST(JudgeTest, ARerunThatBailsEarlyChangesNothing) {
  EXPECT_EQ(
      Judge({{Finished("-a +b"), Finished("-a")}, {Finished("+a -b"), Finished("+a")}}).verdict,
      VERDICT_REGRESSED);
}

TEST(JudgeTest, ExitCodeZeroExcusesNoUnfinishedReport) {
  EXPECT_EQ(Compare(Finished("-a"), CutShort(0, "+a")).verdict, VERDICT_NOT_FIXED);
  EXPECT_TRUE(NeedsRepair(CutShort(0, "+a"), {}));
}

TEST(JudgeTest, ARerunThatCrashesConfirmsNothing) {
  EXPECT_EQ(Judge({{Finished("-a"), Finished("-a")}, {Finished("+a"), CutShort(3, "")}}).verdict,
            VERDICT_FLAKY);
}

TEST(JudgeTest, ATargetThatNeverPassesIsNotFlaky) {
  EXPECT_EQ(Judge({{Finished("-a -b"), Finished("-a -b")}, {Finished("+a -b"), Finished("+a ~b")}})
                .verdict,
            VERDICT_NOT_FIXED);
}

TEST(JudgeTest, NamesTheSkipsThatACrashHid) {
  EXPECT_THAT(Compare(CutShort(1, ""), Finished("+a ~b")).message, HasSubstr("\"b\""));
}

TEST(JudgeTest, ANamedTargetThatDoesNotRunIsNotPassingAlready) {
  EXPECT_TRUE(NeedsRepair(Finished("+a ~b"), {"b"}));
  EXPECT_TRUE(NeedsRepair(Finished("+a"), {"a", "misspelt"}));
}

TEST(JudgeTest, FailuresCountWhateverTheExitCode) {
  EXPECT_TRUE(NeedsRepair(Exiting(0, Finished("-a")), {}));
  EXPECT_FALSE(NeedsRepair(Finished("+a ~b"), {}));
  EXPECT_FALSE(NeedsRepair(Finished("+a -b"), {"a"}));
}

TEST(JudgePropertyTest, FixedExactlyWhenAllThatRanPassesAndNothingFails) {
  std::mt19937 random(1);
  const auto pick = [&](absl::string_view marks) {
    return marks.substr(random() % marks.size(), 1);
  };
  for (int round = 0; round < 5000; ++round) {
    std::string before = "-target";
    std::string after = "+target";
    bool is_fix = true;
    for (int test = 0; test < 4; ++test) {
      const absl::string_view was = pick("++-~ ");
      const absl::string_view is = pick("+++-~ ");
      if (was != " ") absl::StrAppend(&before, " ", was, test);
      if (is != " ") absl::StrAppend(&after, " ", is, test);
      is_fix &= is == "+" || (is != "-" && was != "+" && was != "-");
    }
    const Judgement judgement = Compare(Finished(before), Finished(after));
    ASSERT_EQ(judgement.verdict == VERDICT_FIXED, is_fix) << before << " then " << after;
    ASSERT_FALSE(judgement.message.empty());
    ASSERT_NE(Compare(Finished(before), Finished(before)).verdict, VERDICT_FIXED) << before;
  }
}

// Work that grew with the square of this number would outlast the test's time limit.
TEST(JudgePropertyTest, TakesAHundredThousandResults) {
  std::string before;
  std::string after;
  for (int test = 0; test < 100'000; ++test) {
    absl::StrAppend(&before, " -", test);
    absl::StrAppend(&after, " +", test, ">case");
  }
  TestRun baseline = Finished(before);
  for (const auto& test : baseline.report.tests) {
    baseline.report.failed_groups.emplace(test.id(), test.id() + ">");
  }
  const Judgement judgement = Judge({{baseline, baseline}, {Finished(after), Finished(after)}});
  EXPECT_EQ(judgement.evidence.fixed_size(), 100'000);
  EXPECT_LT(judgement.message.size(), 1000U);
}

}  // namespace
}  // namespace fixrunner::orchestrator
