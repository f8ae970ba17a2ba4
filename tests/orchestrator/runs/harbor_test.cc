#include "orchestrator/runs/harbor/rewards.h"
#include "tests/orchestrator/runs/core_fixture.h"

namespace fixrunner::orchestrator {
namespace {

using ::testing::Contains;
using ::testing::HasSubstr;
using ::testing::Pair;
using ::testing::UnorderedElementsAre;
using Result = v1::HarborResult;

TEST(RewardsTest, TakesOneFiniteNumberAsEditorsAndShellsWriteIt) {
  for (const char* text : {"0.5", "0.5\n", " +.5\r\n", "5e-1", "\uFEFF0.5"}) {
    EXPECT_THAT(ParseRewardText(text).result.rewards(), UnorderedElementsAre(Pair("reward", 0.5)))
        << text;
  }
  for (const char* text : {"nan", "inf", "1e999", "1 1", "1\n0\n", "pass", "0,5"}) {
    EXPECT_EQ(ParseRewardText(text).result.failure(), Result::FAILURE_MALFORMED) << text;
  }
  EXPECT_EQ(ParseRewardText(" \n").result.failure(), Result::FAILURE_EMPTY);
  EXPECT_EQ(ParseRewardText("0.9999999").text, "gave a reward of 0.9999999");
}

TEST(RewardsTest, TakesAFlatObjectAndGoesByItsRewardOrItsLeast) {
  EXPECT_EQ(ParseRewardJson(R"({"style": 0, "reward": 1})").result.reward(), 1);
  const Rewards several = ParseRewardJson(R"({"a": 3, "b": 0.25, "c": true})");
  EXPECT_EQ(several.result.reward(), 0.25);
  EXPECT_EQ(several.text, R"(gave a reward of 0.25 ("a" 3, "b" 0.25, "c" 1))");
  for (const char* text : {"1", "[1]", R"({"a": "1"})", R"({"a": {"b": 1}})", R"({"a": null})",
                           R"({"a": NaN})", R"({"a": 1e999})", R"({"a": 1)"}) {
    EXPECT_EQ(ParseRewardJson(text).result.failure(), Result::FAILURE_MALFORMED) << text;
  }
  EXPECT_EQ(ParseRewardJson("{}").result.failure(), Result::FAILURE_EMPTY);
}

class HarborTest : public CoreFixture {
 protected:
  static constexpr char kReward[] = "logs/verifier/reward.txt";

  HarborTest() {
    source_ = TreeOf({{"tests/test.sh", "check"}, {"solution/solve.sh", "solve"}});
    request_.set_image("image");
    engines_.agent_timeout_seconds = 100;
    executor_.programs["bash"] = [this](const FakeExecutor::Process& process) {
      return verifier_(process);
    };
    executor_.programs["true"] = [](const FakeExecutor::Process& process) -> absl::StatusOr<int> {
      if (process.repo.contains("wreck")) return absl::InternalError("no sandbox");
      return 0;
    };
  }

  static Turn Leaving(const Change& files) {
    return [files](const EngineContext& context, const auto&) -> absl::StatusOr<Proposal> {
      RETURN_IF_ERROR(context.container->workspace->Upload(v1::AREA_ROOT, files));
      return Proposal();
    };
  }

  v1::Run Trial() {
    queue_.reset();
    Job job = NewJob();
    *job.task.mutable_harbor() = harbor_;
    job.task.set_expands_variables(is_owners_);
    const std::string id = store_->Enqueue(job, {}).value();
    StartQueue();
    return Ended(id);
  }

  v1::HarborTask harbor_;
  bool is_owners_ = true;
  // Gives what the file `answer` holds, and else nothing.
  FakeExecutor::Program verifier_ = [](const FakeExecutor::Process& process) {
    if (const File* answer = FindFile(process.repo, "answer"))
      process.repo.emplace(kReward, *answer);
    return 0;
  };
};

TEST_F(HarborTest, JudgesByTheRewardAndShowsTheEngineNoneOfTheTasksFiles) {
  turns_ = {
      [](const EngineContext& context, const Feedback& feedback) {
        EXPECT_TRUE(context.source.empty());
        for (const char* folder : {"tests", "solution"}) {
          EXPECT_TRUE(context.container->workspace->Read(v1::AREA_ROOT, folder, 100)->empty());
        }
        return Leaving(Writing({{"answer", "2"}}))(context, feedback);
      },
      Leaving(Writing({{"answer", "0.5"}}))};
  EXPECT_EQ(Trial().verdict(), v1::VERDICT_FIXED);
  const v1::Run partial = Trial();
  EXPECT_EQ(partial.verdict(), v1::VERDICT_NOT_FIXED);
  EXPECT_EQ(partial.harbor().reward(), 0.5);
  EXPECT_EQ(partial.attempts(1).status(), v1::RUN_STATUS_FAILED);
}

TEST_F(HarborTest, APlantedRewardIsNoReward) {
  turns_ = {Leaving(Writing({{kReward, "1"}, {"logs/verifier/reward.json", R"({"reward": 1})"}}))};
  const v1::Run run = Trial();
  EXPECT_EQ(run.verdict(), v1::VERDICT_NO_REWARD);
  EXPECT_EQ(run.status(), v1::RUN_STATUS_ERROR);
  EXPECT_EQ(run.harbor().failure(), Result::FAILURE_MISSING);
}

TEST_F(HarborTest, BlamesAVerifierThatCannotStartOnTheEngineOnlyIfANewContainerWorks) {
  verifier_ = [](const auto&) { return absl::InternalError("no sandbox"); };
  turns_ = {Leaving(Writing({{"wreck", ""}})), Leaving({}), Leaving(Writing({{"wreck", ""}}))};
  EXPECT_EQ(Trial().harbor().failure(), Result::FAILURE_STOPPED);
  EXPECT_EQ(Trial().verdict(), v1::VERDICT_INFRA_ERROR);
  executor_.programs["true"] = verifier_;
  EXPECT_EQ(Trial().verdict(), v1::VERDICT_INFRA_ERROR);
}

TEST_F(HarborTest, BeginsAgainInANewContainerWhenTheExecutorIsLost) {
  verifier_ = [this,
               usual = verifier_](const FakeExecutor::Process& process) -> absl::StatusOr<int> {
    if (executor_.executions("bash") == 1) return absl::UnavailableError("gone");
    return usual(process);
  };
  turns_ = {Leaving(Writing({{"answer", "1"}})), Leaving({})};
  const v1::Run run = Trial();
  EXPECT_EQ(run.restarts(), 1);
  EXPECT_EQ(run.verdict(), v1::VERDICT_NO_REWARD);
}

TEST_F(HarborTest, CutsTheAgentsTimeoutToTheOperators) {
  std::vector<int> seconds;
  for (const double asked : {0.0, 2.5, 500.0}) {
    harbor_.mutable_agent()->set_timeout_seconds(asked);
    turns_ = {[&](const EngineContext& context, const auto&) {
      seconds.push_back(context.container->timeout_seconds);
      return Proposal();
    }};
    Trial();
  }
  EXPECT_EQ(seconds, std::vector({100, 3, 100}));
}

TEST_F(HarborTest, GivesGrantedVariablesOnlyToTheOwnersTasksAndStoresNone) {
  engines_.agent_environment = {{"KEY", "a-secret-value"}};
  engines_.secrets.Add("KEY", "a-secret-value");
  harbor_.mutable_verifier()->mutable_env()->insert(
      {{"JUDGE", "${KEY:-none}"}, {"PLAIN", "${HOME}/x"}});
  std::map<std::string, std::string> seen;
  verifier_ = [&](const FakeExecutor::Process& process) {
    seen = {process.request.environment().begin(), process.request.environment().end()};
    process.print(v1::STREAM_STDOUT, seen["JUDGE"].substr(0, 4));
    process.print(v1::STREAM_STDOUT, seen["JUDGE"].substr(4));
    process.repo.emplace(kReward, File(seen["JUDGE"]));
    return 0;
  };
  const v1::Run run = Trial();
  EXPECT_THAT(seen,
              UnorderedElementsAre(Pair("JUDGE", "a-secret-value"), Pair("PLAIN", "${HOME}/x")));
  EXPECT_EQ(run.attempts(1).command().stdout(), "[KEY]");
  EXPECT_THAT(run.message(), HasSubstr(R"(no finite number: "[KEY]")"));

  is_owners_ = false;
  Trial();
  EXPECT_THAT(seen, Contains(Pair("JUDGE", "none")));
}

}  // namespace
}  // namespace fixrunner::orchestrator
