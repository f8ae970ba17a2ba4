#include "orchestrator/ecosystems/narrowing.h"

#include <gmock/gmock.h>

#include "orchestrator/ecosystems/hook_events.h"

namespace fixrunner::orchestrator {
namespace {

using ::testing::ElementsAre;

TEST(NarrowingTest, AnIdStandsForItsPartsAndForNoNeighbour) {
  using Pair = std::pair<const char*, const char*>;
  for (const auto& [id, whole] :
       {Pair{"a.py::t[1]", "a.py::t"}, Pair{"a.py::C::t", "a.py::C"}, Pair{"m::T/sub", "m::T"},
        Pair{"a.js > s > t", "a.js > s"}, Pair{"a.js > t (2)", "a.js > t"}, Pair{"m.C.t", "m.C"}}) {
    EXPECT_TRUE(IsPartOf(id, whole)) << id;
  }
  for (const auto& [id, whole] :
       {Pair{"a.py::t2", "a.py::t"}, Pair{"m/sub::T", "m"}, Pair{"a.js > t twice", "a.js > t"},
        Pair{"a.js > 1.5", "a.js > 1"}, Pair{"a.js > t (big)", "a.js > t"}}) {
    EXPECT_FALSE(IsPartOf(id, whole)) << id;
  }
}

TEST(NarrowingTest, KeepsWhatWasAskedForWithItsControlsAndLoadFailures) {
  ReportBuilder builder;
  AddHookEvents(R"({"event": "start"}
{"event": "test", "id": "a::t[1]", "file": "a", "status": "passed", "retried": true}
{"event": "test", "id": "a::u", "file": "a", "status": "failed"}
{"event": "test", "id": "a::uXyz", "file": "a", "status": "failed"}
{"event": "test", "id": "b::t", "file": "b", "status": "passed"}
{"event": "group_failed", "id": "c", "file": "c", "prefix": "c::"}
{"event": "group_failed", "id": "d", "file": "d", "prefix": "d::"}
{"event": "end"})",
                builder);
  TestReport report = std::move(builder).Finish();
  const Tree tree;
  const v1::Commands commands;

  Narrow({tree, commands}, {.files = {"b"}, .ids = {"a::t", "c::t", "typo"}, .controls = {"xyz"}},
         report);

  std::vector<std::string> ids;
  for (const v1::TestResult& test : report.tests) ids.push_back(test.id());
  EXPECT_THAT(ids, ElementsAre("a::t[1]", "a::uXyz", "b::t", "c"));
  EXPECT_TRUE(report.tests[0].retried());
  EXPECT_EQ(report.failed_groups.size(), 1U);
  EXPECT_EQ(report.unselected_failures, 2);
  EXPECT_THAT(report.unmatched, ElementsAre("typo"));
}

}  // namespace
}  // namespace fixrunner::orchestrator
