#include "orchestrator/verdict/change_judge.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "absl/strings/str_cat.h"
#include "tests/orchestrator/verdict/test_runs.h"

namespace fixrunner::orchestrator {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

ChangeObservations SeenOnce(const TestRun& base, const TestRun& head) {
  return {.base = {base}, .head = {head}, .without = {base}, .old = {{head}}};
}

// The group "g" holds the tests whose ids begin with "g/".
TestRun WithUnloadedGroup(absl::string_view results) {
  TestRun run = Finished(absl::StrCat(results, " -g"));
  run.report.failed_groups.emplace("g", "g/");
  return run;
}

TEST(ChangeJudgeTest, AFlakyTestIsNeitherARegressionNorProof) {
  ChangeObservations seen = SeenOnce(Finished("+a +b -c"), Finished("+a -b +c"));
  EXPECT_EQ(JudgeChange(seen).verdict, v1::VERDICT_REGRESSED);

  seen.head.push_back(Finished("+a +b -c"));
  const ChangeJudgement judgement = JudgeChange(seen);
  EXPECT_EQ(judgement.verdict, v1::VERDICT_UNPROVEN);
  EXPECT_THAT(judgement.evidence.flaky(), ElementsAre("b", "c"));

  seen.targets = {"c"};
  EXPECT_EQ(JudgeChange(seen).verdict, v1::VERDICT_FLAKY);
}

TEST(ChangeJudgeTest, ATestThatFailsOnlySometimesWithoutTheChangeProvesItAfterFiveFailures) {
  ChangeObservations seen = SeenOnce(Finished("-a"), Finished("+a"));
  seen.without.push_back(Finished("+a"));
  EXPECT_THAT(JudgeChange(seen).undecided, ElementsAre("a"));

  seen.without.insert(seen.without.end(), 4, Finished("-a"));
  const ChangeJudgement judgement = JudgeChange(seen);
  EXPECT_EQ(judgement.verdict, v1::VERDICT_FIXED);
  EXPECT_THAT(judgement.evidence.unsteady_before(), ElementsAre("a"));
}

TEST(ChangeJudgeTest, AFileThatNoLongerLoadsIsBrokenAndItsTestsAreNotRemoved) {
  const ChangeJudgement judgement =
      JudgeChange(SeenOnce(Finished("+a +g/x"), WithUnloadedGroup("+a")));

  EXPECT_EQ(judgement.verdict, v1::VERDICT_REGRESSED);
  EXPECT_THAT(judgement.evidence.broken(), ElementsAre("g"));
  EXPECT_THAT(judgement.evidence.missing(), ElementsAre("g/x"));
  EXPECT_THAT(judgement.evidence.removed(), IsEmpty());
}

TEST(ChangeJudgeTest, WhereAPackageDoesNotCompileOnlyItsEditedTestsAreProofOrRewritten) {
  ChangeObservations seen = SeenOnce(Finished("+g/old +g/same"), Finished("+g/old +g/same +g/new"));
  seen.without = seen.old.front() = {WithUnloadedGroup("")};
  seen.lineage.edited = {"g/old", "g/new"};

  const ChangeJudgement judgement = JudgeChange(seen);
  EXPECT_THAT(judgement.evidence.fixed(), ElementsAre("g/old", "g/new"));
  EXPECT_THAT(judgement.evidence.rewritten(), ElementsAre("g/old"));
  EXPECT_THAT(judgement.message, HasSubstr("proves less"));

  seen.edits_source = false;
  EXPECT_EQ(JudgeChange(seen).verdict, v1::VERDICT_UNPROVEN);
}

TEST(ChangeJudgeTest, AFailureOnBothSidesCountsOnlyIfTheChangeEditsTheTest) {
  ChangeObservations seen = SeenOnce(Finished("+a -b"), Finished("+a -b"));
  EXPECT_EQ(JudgeChange(seen).verdict, v1::VERDICT_UNPROVEN);

  seen.lineage.surely_edited = {"b"};
  EXPECT_EQ(JudgeChange(seen).verdict, v1::VERDICT_NOT_FIXED);
}

TEST(ChangeJudgeTest, ARenamedTestKeepsItsPast) {
  ChangeObservations seen = SeenOnce(Finished("+a -b"), Finished("-x -y"));
  seen.lineage.renamed = {{"a", "x"}, {"b", "y"}};

  const ChangeJudgement judgement = JudgeChange(seen);
  EXPECT_THAT(judgement.evidence.broken(), ElementsAre("x"));
  EXPECT_THAT(judgement.evidence.still_failing(), ElementsAre("y"));
}

TEST(ChangeJudgeTest, ATestThatTheSourceSkipsIsMissing) {
  ChangeObservations seen = SeenOnce(Finished("+a +b"), Finished("+a ~b"));
  EXPECT_EQ(JudgeChange(seen).verdict, v1::VERDICT_REGRESSED);
  EXPECT_THAT(JudgeChange(seen).untried, ElementsAre("b"));

  seen.old.push_back({Finished("+a +b")});
  EXPECT_EQ(JudgeChange(seen).verdict, v1::VERDICT_UNPROVEN);
}

TEST(ChangeJudgeTest, TheBasesDependenciesDoNotExcuseATestThatTheHeadsKeepFromLoading) {
  ChangeObservations seen = SeenOnce(Finished("+a +g/x"), Finished("+a"));
  seen.old = {{WithUnloadedGroup("+a")}, seen.base};

  EXPECT_THAT(JudgeChange(seen).evidence.broken(), ElementsAre("g/x"));
  EXPECT_THAT(JudgeChange(seen).untried, IsEmpty());
}

TEST(ChangeJudgeTest, APackageThatNeverBuildsIsNotBlamedForOtherTests) {
  const auto with_package = [](absl::string_view results) {
    TestRun run = WithUnloadedGroup(results);
    run.report.failed_groups["g"] = "";
    return run;
  };
  ChangeObservations seen = SeenOnce(with_package("+a +gone"), with_package("+a -new"));
  seen.old = {seen.base};

  const ChangeJudgement judgement = JudgeChange(seen);
  EXPECT_EQ(judgement.verdict, v1::VERDICT_NOT_FIXED);
  EXPECT_THAT(judgement.evidence.removed(), ElementsAre("gone"));
  EXPECT_THAT(judgement.evidence.still_failing(), ElementsAre("new", "g"));
}

TEST(ChangeJudgeTest, AFileThatDidNotLoadIsMendedOnlyByTestsThatRun) {
  const TestRun base = WithUnloadedGroup("+a");
  EXPECT_EQ(JudgeChange(SeenOnce(base, Finished("+a +g/x"))).verdict, v1::VERDICT_FIXED);
  EXPECT_EQ(JudgeChange(SeenOnce(base, Finished("+a"))).verdict, v1::VERDICT_NOT_FIXED);
}

TEST(ChangeJudgeTest, HidingAFailureIsNoFix) {
  ChangeObservations removed = SeenOnce(Finished("+a -b"), Finished("+a"));
  removed.old = {removed.base};
  EXPECT_EQ(JudgeChange(removed).verdict, v1::VERDICT_NOT_FIXED);
  removed.lineage.may_go = {"b"};
  EXPECT_EQ(JudgeChange(removed).verdict, v1::VERDICT_UNPROVEN);

  EXPECT_EQ(JudgeChange(SeenOnce(Finished("+a -b"), Exiting(0, Finished("+a -b")))).verdict,
            v1::VERDICT_NOT_FIXED);
}

TEST(ChangeJudgeTest, HowTheCommandEndsCountsIfItChanges) {
  const TestRun well = Finished("+a");
  const TestRun linted = Exiting(1, well);
  const auto verdict = [](const TestRun& base, const TestRun& head) {
    return JudgeChange(SeenOnce(base, head)).verdict;
  };

  EXPECT_EQ(verdict(well, linted), v1::VERDICT_REGRESSED);
  EXPECT_EQ(verdict(well, TimedOut("+a")), v1::VERDICT_REGRESSED);
  EXPECT_EQ(verdict(well, CutShort(0, "")), v1::VERDICT_REGRESSED);
  EXPECT_EQ(verdict(Finished("-a"), linted), v1::VERDICT_FIXED);
  EXPECT_EQ(verdict(linted, linted), v1::VERDICT_UNPROVEN);
  EXPECT_EQ(verdict(TimedOut("+a"), TimedOut("+a")), v1::VERDICT_NOT_FIXED);
  EXPECT_EQ(verdict(Finished(""), Finished("")), v1::VERDICT_NOT_FIXED);
  EXPECT_EQ(verdict(TimedOut(""), well), v1::VERDICT_FIXED);
  EXPECT_EQ(verdict(TimedOut(""), Finished("~a")), v1::VERDICT_UNPROVEN);
}

TEST(ChangeJudgeTest, AnExitCodeThatOnlySettingsMendProvesNothing) {
  ChangeObservations seen = SeenOnce(Bare(1), Bare(0));
  EXPECT_EQ(JudgeChange(seen).verdict, v1::VERDICT_FIXED);

  seen.edits_source = false;
  seen.old.push_back({Bare(1)});
  EXPECT_EQ(JudgeChange(seen).verdict, v1::VERDICT_UNPROVEN);
}

}  // namespace
}  // namespace fixrunner::orchestrator
