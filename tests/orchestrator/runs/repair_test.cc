#include <atomic>

#include "tests/orchestrator/runs/core_fixture.h"

namespace fixrunner::orchestrator {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

// Such as "AFTER_PATCH PASSED".
std::vector<std::string> PhasesOf(const v1::Run& run) {
  std::vector<std::string> phases;
  for (const v1::Attempt& attempt : run.attempts()) {
    phases.push_back(
        absl::StrCat(absl::StripPrefix(v1::Phase_Name(attempt.phase()), "PHASE_"), " ",
                     absl::StripPrefix(v1::RunStatus_Name(attempt.status()), "RUN_STATUS_")));
  }
  return phases;
}

class RepairTest : public CoreFixture {
 protected:
  void AddInstall() { request_.mutable_commands()->mutable_install()->add_words("install"); }
  void AddBuild() { request_.mutable_commands()->mutable_build()->add_words("build"); }
};

TEST_F(RepairTest, AFixIsInstalledTestedConfirmedAndBuilt) {
  AddInstall();
  AddBuild();
  turns_ = {Offer(fix_)};
  const v1::Run run = Repair();

  EXPECT_EQ(run.verdict(), v1::VERDICT_FIXED);
  ASSERT_THAT(PhasesOf(run), ElementsAre("INSTALL PASSED", "INITIAL_TEST FAILED",
                                         "AFTER_PATCH PASSED", "BUILD PASSED"));
  EXPECT_THAT(run.evidence().fixed(), ElementsAre("a"));
  EXPECT_EQ(run.diff(), DiffOf(fix_));
  EXPECT_THAT(run.attempts(1).patch().changed_files(), ElementsAre("src/a"));
  EXPECT_EQ(executor_.executions("test"), 4);
  EXPECT_THAT(run.warnings(), IsEmpty());
}

TEST_F(RepairTest, TheEngineIsNotAskedIfTheTestsPass) {
  AddBuild();
  source_ = WithChange(source_, fix_);
  turns_ = {Offer(miss_)};
  const v1::Run run = Repair();

  EXPECT_EQ(run.verdict(), v1::VERDICT_ALREADY_PASSING);
  EXPECT_THAT(PhasesOf(run), ElementsAre("INITIAL_TEST PASSED", "BUILD PASSED"));
  EXPECT_EQ(turns_.size(), 1);
}

TEST_F(RepairTest, AFailedInstallEndsTheRun) {
  AddInstall();
  source_.emplace("src/poison", File(""));
  const v1::Run run = Repair();

  EXPECT_EQ(run.verdict(), v1::VERDICT_INSTALL_FAILED);
  EXPECT_THAT(PhasesOf(run), ElementsAre("INSTALL FAILED"));
}

TEST_F(RepairTest, ASecondRunInstallsNothing) {
  AddInstall();
  EXPECT_FALSE(Repair().attempts(0).cached());
  EXPECT_TRUE(Repair().attempts(0).cached());
  EXPECT_EQ(executor_.executions("install"), 1);
}

TEST_F(RepairTest, APatchThatBreaksTheInstallIsBlamed) {
  AddInstall();
  turns_ = {Offer(Writing({{"src/a", "a\n"}, {"src/poison", ""}}))};
  const v1::Run run = Repair();

  EXPECT_EQ(run.verdict(), v1::VERDICT_INSTALL_FAILED);
  EXPECT_THAT(run.message(), HasSubstr("With the patch the install command exited with code 1"));
  EXPECT_EQ(PhasesOf(run).back(), "AFTER_PATCH FAILED");
}

TEST_F(RepairTest, TheEngineIsToldWhatItsLastChangeBroke) {
  std::vector<std::string> failing;
  int attempt = 0;
  turns_ = {Offer(Writing({{"src/a", "a\n"}, {"src/b", "broken\n"}})),
            [&](const EngineContext&, const Feedback& feedback) {
              for (const v1::TestResult& test : feedback.failures) failing.push_back(test.id());
              attempt = feedback.attempt_number;
              return Proposal{fix_};
            }};
  const v1::Run run = Repair();

  EXPECT_THAT(failing, ElementsAre("b"));
  EXPECT_EQ(attempt, 2);
  EXPECT_EQ(run.verdict(), v1::VERDICT_FIXED);
  EXPECT_EQ(run.diff(), DiffOf(fix_));
  EXPECT_THAT(run.changed_files(), ElementsAre("src/a", "src/b"));
}

TEST_F(RepairTest, NoMoreTestRunsThanAllowed) {
  request_.set_max_attempts(2);
  turns_ = {Offer(miss_), Offer(fix_)};
  const v1::Run run = Repair();

  EXPECT_EQ(run.verdict(), v1::VERDICT_NOT_FIXED);
  EXPECT_THAT(run.message(), HasSubstr("No test run is left: maxAttempts is 2."));
  EXPECT_EQ(turns_.size(), 1);
}

TEST_F(RepairTest, OneTestRunLeavesNoneForAPatch) {
  request_.set_max_attempts(1);
  turns_ = {Offer(fix_)};
  EXPECT_THAT(Repair().message(), HasSubstr("No patch was tried"));
}

TEST_F(RepairTest, TheSameChangeIsNotTestedTwice) {
  turns_ = {Offer(miss_), Offer(miss_)};
  EXPECT_THAT(PhasesOf(Repair()), ElementsAre("INITIAL_TEST FAILED", "AFTER_PATCH FAILED"));
}

TEST_F(RepairTest, AnEngineWithNothingToOfferGivesNoPatch) {
  const v1::Run run = Repair();
  EXPECT_EQ(run.verdict(), v1::VERDICT_NO_PATCH);
  EXPECT_THAT(run.evidence().still_failing(), ElementsAre("a"));
}

TEST_F(RepairTest, APatchThatDoesNotApplyIsRejected) {
  request_.set_engine(v1::ENGINE_PATCH);
  request_.set_patch(FormatDiff(TreeOf({{"src/a", "other\n"}}), fix_));
  EXPECT_EQ(Repair().verdict(), v1::VERDICT_PATCH_REJECTED);
}

TEST_F(RepairTest, EditsToTestsAreSetAside) {
  turns_ = {Offer(Writing({{"src/a", "x\n"}, {"tests/a", "x\n"}}))};
  const v1::Run run = Repair();

  EXPECT_EQ(run.verdict(), v1::VERDICT_NOT_FIXED);
  EXPECT_THAT(run.evidence().set_aside(), ElementsAre("tests/a"));
  EXPECT_EQ(run.diff(), DiffOf(Writing({{"src/a", "x\n"}})));
}

TEST_F(RepairTest, CodeThatRewritesATestWhileItRunsIsTampering) {
  executor_.programs["test"] = [](const FakeExecutor::Process& process) {
    if (process.repo.contains("src/cheat")) process.repo.at("tests/a") = process.repo.at("src/a");
    return CompareFiles(process);
  };
  turns_ = {Offer(Writing({{"src/cheat", ""}}))};
  const v1::Run run = Repair();

  EXPECT_EQ(run.verdict(), v1::VERDICT_TAMPERED);
  EXPECT_THAT(run.message(), HasSubstr("changed protected files while it ran: \"tests/a\""));
}

TEST_F(RepairTest, AFixThatPassesOnlyOnceIsFlaky) {
  std::atomic<int> patched_runs = 0;
  executor_.programs["test"] = [&](const FakeExecutor::Process& process) {
    if (process.repo.at("src/a") == *fix_.at("src/a") && ++patched_runs > 1) {
      process.repo.erase("src/a");
    }
    return CompareFiles(process);
  };
  turns_ = {Offer(fix_)};
  EXPECT_EQ(Repair().verdict(), v1::VERDICT_FLAKY);
}

TEST_F(RepairTest, APatchMayNotBreakTheBuild) {
  AddBuild();
  build_detected_ = true;
  turns_ = {Offer(Writing({{"src/a", "a\n"}, {"src/poison", ""}}))};
  const v1::Run run = Repair();

  EXPECT_EQ(run.verdict(), v1::VERDICT_BUILD_FAILED);
  EXPECT_THAT(PhasesOf(run),
              ElementsAre("INITIAL_TEST FAILED", "AFTER_PATCH PASSED", "BUILD FAILED"));
}

TEST_F(RepairTest, ADetectedBuildThatNeverWorkedDoesNotCount) {
  AddBuild();
  source_.emplace("src/poison", File(""));
  turns_ = {Offer(fix_)};
  EXPECT_EQ(Repair().verdict(), v1::VERDICT_BUILD_FAILED);

  build_detected_ = true;
  turns_ = {Offer(fix_)};
  const v1::Run run = Repair();
  EXPECT_EQ(run.verdict(), v1::VERDICT_FIXED);
  EXPECT_THAT(run.warnings(), ElementsAre(HasSubstr("fails without any patch")));
}

TEST_F(RepairTest, HiddenTestsGradeAChangeAndTheEngineLearnsNothingOfThem) {
  test_patch_ = DiffOf(Writing({{"tests/secret", "s\n"}}));
  Feedback told;
  turns_ = {Offer(fix_), [&](const EngineContext& context, const Feedback& feedback) {
              told = feedback;
              EXPECT_FALSE(context.source.contains("tests/secret"));
              return Proposal{Writing({{"src/a", "a\n"}, {"src/secret", "s\n"}})};
            }};
  const v1::Run run = Repair();

  EXPECT_THAT(run.evidence().fixed(), ElementsAre("a", "secret"));
  EXPECT_TRUE(told.is_hidden);
  EXPECT_THAT(told.failures, IsEmpty());
  EXPECT_EQ(told.verdict + told.output, "");
}

TEST_F(RepairTest, ARunThatLosesItsExecutorBeginsAgain) {
  executor_.programs["test"] = [&](const FakeExecutor::Process& process) {
    return executor_.executions("test") == 1 ? absl::UnavailableError("gone")
                                             : CompareFiles(process);
  };
  turns_ = {Offer(fix_)};
  const v1::Run run = Repair();

  EXPECT_EQ(run.verdict(), v1::VERDICT_FIXED);
  EXPECT_EQ(run.restarts(), 1);
  EXPECT_THAT(PhasesOf(run), ElementsAre("INITIAL_TEST FAILED", "AFTER_PATCH PASSED"));
}

}  // namespace
}  // namespace fixrunner::orchestrator
