#include "orchestrator/runs/hunks/hunk_search.h"

#include <gmock/gmock.h>

#include <set>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

namespace fixrunner::orchestrator {
namespace {

using ::testing::ElementsAre;

// Its tests are named by their numbers. The first is the fixed one, and hunk `h` is near the ten
// from `10 * h` on.
struct SimulatedSuite {
  using Undone = std::set<size_t>;

  TestRun Run(const HunkTrial& trial) {
    const Undone undone(trial.undone.begin(), trial.undone.end());
    const std::set<std::string> wanted(trial.tests.begin(), trial.tests.end());
    is_whole = wanted.empty();
    ++runs;
    TestRun run{.report = {.expected = true, .complete = true}};
    run.exit.set_outcome(v1::OUTCOME_EXITED);
    run.exit.set_code(0);
    run.exit.set_duration_ms(start_up_ms + (is_whole ? size : std::ssize(wanted)));
    if (!loads(undone)) {
      run.exit.set_code(2);
      run.report = {};
      return run;
    }
    for (int number = 0; number < size && !(bails && run.exit.code() != 0); ++number) {
      if (!is_whole && !wanted.contains(absl::StrCat(number))) continue;
      ++tests_run;
      const bool failed = fails(number, undone);
      v1::TestResult& test = run.report.tests.emplace_back();
      test.set_id(absl::StrCat(number));
      test.set_status(failed ? v1::TestResult::STATUS_FAILED : v1::TestResult::STATUS_PASSED);
      if (failed) run.exit.set_code(1);
    }
    return run;
  }

  // For each hunk: the tests that need it, "load" or "untested".
  std::vector<std::string> Search(size_t hunks) {
    const TestRun head = Run({});
    runs = tests_run = 0;
    evidence.add_fixed("0");
    const auto found = SearchHunks(
        {hunks, head, evidence, /*can_select=*/true,
         [](size_t hunk, const v1::TestResult& test) { return std::stoul(test.id()) / 10 == hunk; },
         may_mask,
         [&](const std::vector<HunkTrial>& trials, const HunkSearch::OnRun& on_run) {
           for (const HunkTrial& trial : trials) on_run(trial, Run(trial));
           return absl::OkStatus();
         }});
    std::vector<std::string> states;
    for (const v1::Hunk& hunk : found.value()) {
      states.push_back(hunk.state() == v1::Hunk::STATE_UNTESTED ? "untested"
                       : hunk.state() == v1::Hunk::STATE_NEEDED_TO_LOAD
                           ? "load"
                           : absl::StrJoin(hunk.needed_by(), " "));
    }
    return states;
  }

  int size = 2000;
  std::function<bool(int test, const Undone&)> fails;
  std::function<bool(const Undone&)> loads = [](const Undone&) { return true; };
  std::function<bool(size_t, size_t)> may_mask = [](size_t, size_t) { return false; };
  bool bails = false;
  int start_up_ms = 0;
  v1::Evidence evidence;
  bool is_whole = false;
  int runs = 0;
  int tests_run = 0;
};

TEST(HunkSearchTest, SettlesTenHunksInLessThanTwoFullRuns) {
  const std::map<int, size_t> needs = {{0, 0}, {12, 1}, {700, 2}, {701, 2}, {1500, 3}, {1999, 4}};
  SimulatedSuite suite{.fails =
                           [&](int test, const auto& undone) {
                             return needs.contains(test) && undone.contains(needs.at(test));
                           },
                       .loads = [](const auto& undone) { return !undone.contains(5); }};

  EXPECT_THAT(suite.Search(10), ElementsAre("0", "12", "700 701", "1500", "1999", "load",
                                            "untested", "untested", "untested", "untested"));
  EXPECT_LT(suite.tests_run, 2 * suite.size);
}

TEST(HunkSearchTest, StartsFewRunsWhereStartingIsSlow) {
  SimulatedSuite suite{
      .fails = [](int test, const auto& undone) { return test == 0 && undone.contains(0); },
      .start_up_ms = 1000};

  EXPECT_EQ(std::ranges::count(suite.Search(10), "untested"), 9);
  EXPECT_EQ(suite.runs, 3);
}

TEST(HunkSearchTest, FindsHunksThatCancelIfTheyShareANameOrTheSuiteIsSmall) {
  const auto fails = [](int test, const auto& undone) { return test == 99 && undone.size() == 1; };
  SimulatedSuite large{.fails = fails, .may_mask = [](size_t, size_t) { return true; }};
  SimulatedSuite small{.size = 100, .fails = fails};

  EXPECT_THAT(large.Search(2), ElementsAre("99", "99"));
  EXPECT_THAT(small.Search(2), ElementsAre("99", "99"));
}

TEST(HunkSearchTest, CallsHunksUntestedThatStandInForEachOther) {
  SimulatedSuite suite{
      .fails = [](int test, const auto& undone) { return test > 1000 && undone.size() == 2; }};

  EXPECT_THAT(suite.Search(2), ElementsAre("untested", "untested"));
}

TEST(HunkSearchTest, GoesOnPastARunThatEndedAtItsFirstFailure) {
  SimulatedSuite suite{.fails =
                           [](int test, const auto& undone) {
                             return (test == 500 && undone.contains(0)) ||
                                    (test == 900 && undone.contains(1));
                           },
                       .bails = true};

  EXPECT_THAT(suite.Search(3), ElementsAre("500", "900", "untested"));
}

TEST(HunkSearchTest, GivesNoSayToTestsThatAreFlakyFailAnywayOrNeedOtherTests) {
  SimulatedSuite suite;
  suite.evidence.add_flaky("1");
  suite.fails = [&](int test, const auto& undone) {
    return (test == 1 && !undone.empty()) || test == 2 || (test == 3 && !suite.is_whole) ||
           (test == 900 && (!suite.is_whole || undone.contains(1)));
  };

  EXPECT_THAT(suite.Search(2), ElementsAre("untested", "900"));
}

}  // namespace
}  // namespace fixrunner::orchestrator
