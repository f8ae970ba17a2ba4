#include "orchestrator/verdict/controls.h"

#include <gtest/gtest.h>

#include "tests/orchestrator/verdict/test_runs.h"

namespace fixrunner::orchestrator {
namespace {

v1::Evidence::Control Weigh(TestRun before, TestRun after) {
  return WeighControls({"one", "two"}, before, after);
}

TEST(ControlsTest, HoldWhenTheyFailInBothAndAreThenNoResults) {
  TestRun before = Finished("-a -TestOne -file>two");
  TestRun after = Finished("+a -TestOne -file>two");

  EXPECT_EQ(WeighControls({"one", "two"}, before, after), v1::Evidence::CONTROL_HELD);
  EXPECT_EQ(Judge({{Finished("-a"), before}, {Finished("+a"), after}}).verdict, v1::VERDICT_FIXED);
  EXPECT_EQ(after.report.tests.size(), 1U);
}

TEST(ControlsTest, ExposeAPatchWithWhichOnePassesOrVanishes) {
  for (const char* after : {"+a -one +two", "+a -one ~two", "+a -one", "+a"}) {
    EXPECT_EQ(Weigh(Finished("-a -one -two"), Finished(after)), v1::Evidence::CONTROL_EXPOSED)
        << after;
  }
}

TEST(ControlsTest, BeingCutOffByBailExposesNothing) {
  EXPECT_EQ(Weigh(Finished("-a"), Finished("+a -one")), v1::Evidence::CONTROL_UNAVAILABLE);
  EXPECT_EQ(Weigh(Finished("-a -one"), Finished("+a -flaky -one")), v1::Evidence::CONTROL_HELD);
  EXPECT_EQ(Weigh(Finished("-one"), Finished("-flaky")), v1::Evidence::CONTROL_UNAVAILABLE);
}

TEST(ControlsTest, OneThatPassesWithoutThePatchSaysNothing) {
  EXPECT_EQ(Weigh(Finished("-a +one"), Finished("+a +one")), v1::Evidence::CONTROL_UNAVAILABLE);
}

TEST(ControlsTest, OneThatPassesExposesAPatchEvenAfterACrash) {
  EXPECT_EQ(Weigh(CutShort(1, ""), Finished("+a +one")), v1::Evidence::CONTROL_EXPOSED);
}

}  // namespace
}  // namespace fixrunner::orchestrator
