#include "orchestrator/ecosystems/hook_events.h"

#include <gtest/gtest.h>

#include <random>
#include <set>

#include "absl/strings/str_cat.h"

namespace fixrunner::orchestrator {
namespace {

TestReport Read(std::string events) {
  ReportBuilder builder;
  ReadHookEvents("framework", builder)->Finish({{{"framework-1.jsonl", File(std::move(events))}}});
  return std::move(builder).Finish();
}

std::string Whole(const std::vector<std::string>& ids, absl::string_view status) {
  std::string events = "{\"event\": \"start\"}\n";
  for (const std::string& id : ids) {
    absl::StrAppend(&events, R"({"event": "test", "id": ")", id, R"(", "status": ")", status,
                    "\"}\n");
  }
  return events + R"({"event": "end"})";
}

size_t DistinctIds(const TestReport& report) {
  std::set<std::string> ids;
  for (const v1::TestResult& test : report.tests) ids.insert(test.id());
  return ids.size();
}

TEST(HookEventsTest, RepeatedAndLongNamesStayDistinct) {
  const std::string long_name(5000, 'x');
  const TestReport report =
      Read(Whole({"a", "a (2)", "a", "a (3)", long_name + "1", long_name + "2"}, "passed"));
  EXPECT_TRUE(report.complete);
  EXPECT_EQ(DistinctIds(report), 6U);
  EXPECT_LT(report.tests.back().id().size(), 1100U);
}

TEST(HookEventsTest, NoTruncatedReportIsComplete) {
  const std::string whole = Whole({"a", "b"}, "passed");
  for (size_t size = 0; size < whole.size(); ++size) {
    ASSERT_FALSE(Read(whole.substr(0, size)).complete) << size;
  }
}

TEST(HookEventsTest, DamageNeverTurnsAFailureIntoAPass) {
  std::mt19937 random(1);
  for (int round = 0; round < 3000; ++round) {
    std::string events = Whole({"a", "b", "c"}, "failed");
    for (int i = 0; i < 3; ++i) events[random() % events.size()] = static_cast<char>(random());
    for (const v1::TestResult& test : Read(events).tests) {
      ASSERT_EQ(test.status(), v1::TestResult::STATUS_FAILED) << events;
    }
  }
}

TEST(HookEventsTest, DeepNestingIsOnlyDamage) {
  const std::string nested = std::string(400'000, '[') + std::string(400'000, ']');
  EXPECT_FALSE(Read(Whole({"a"}, "passed") + "\n" + nested).complete);
}

TEST(HookEventsTest, TakesAHundredThousandResultsOfOneName) {
  EXPECT_EQ(DistinctIds(Read(Whole(std::vector<std::string>(100'000, "same"), "passed"))),
            100'000U);
}

}  // namespace
}  // namespace fixrunner::orchestrator
