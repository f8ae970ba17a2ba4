#include "tests/orchestrator/runs/core_fixture.h"

namespace fixrunner::orchestrator {
namespace {

using ::testing::HasSubstr;

class EarlierExecutorTest : public CoreFixture {
 protected:
  EarlierExecutorTest() {
    executor_.is_of_earlier_release = true;
    request_.set_engine(v1::ENGINE_NONE);
  }
};

TEST_F(EarlierExecutorTest, RefusesADirectory) {
  request_.set_directory("src");
  EXPECT_THAT(Repair().message(),
              HasSubstr(R"(earlier release, which cannot run commands in "src")"));
  EXPECT_EQ(executor_.executions("test"), 0);
}

TEST_F(EarlierExecutorTest, RefusesAVersionButRunsWithTheMachines) {
  (*request_.mutable_toolchains())["node"] = "18";
  EXPECT_THAT(Repair().message(), HasSubstr("earlier release, which cannot choose node 18"));
  EXPECT_EQ(executor_.executions("test"), 0);

  (*request_.mutable_toolchains())["node"] = "system";
  Repair();
  EXPECT_GT(executor_.executions("test"), 0);
}

}  // namespace
}  // namespace fixrunner::orchestrator
