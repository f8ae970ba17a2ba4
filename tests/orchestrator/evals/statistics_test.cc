#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "orchestrator/evals/statistics/comparison.h"
#include "orchestrator/evals/statistics/estimates.h"
#include "orchestrator/evals/statistics/tally.h"

namespace fixrunner::orchestrator {
namespace {

using ::testing::DoubleEq;
using ::testing::ElementsAre;
using ::testing::StartsWith;

constexpr double kClose = 1e-12;

// So many of each value.
std::vector<double> Values(const std::vector<std::pair<int, double>>& counts) {
  std::vector<double> values;
  for (const auto& [count, value] : counts) values.insert(values.end(), count, value);
  return values;
}

void ExpectInterval(const v1::Estimate& estimate, double value, double low, double high) {
  EXPECT_NEAR(estimate.value(), value, kClose);
  EXPECT_NEAR(estimate.low(), low, kClose);
  EXPECT_NEAR(estimate.high(), high, kClose);
}

// The figures of the next four tests are from statsmodels 0.15.0 and SciPy 1.17.1.

// proportion_confint(count, tasks, method="wilson")
TEST(EstimatesTest, WilsonsInterval) {
  ExpectInterval(MeanRate(Values({{25, 0}})), 0, 0, 0.13319225093904855);
  ExpectInterval(MeanRate(Values({{25, 1}})), 1, 0.8668077490609515, 1);
  ExpectInterval(MeanRate({1}), 1, 0.2065493143772374, 1);
  ExpectInterval(MeanRate(Values({{7, 1}, {13, 0}})), 0.35, 0.18119182410108203,
                 0.5671457233147638);
  ExpectInterval(MeanRate(Values({{312, 1}, {188, 0}})), 0.624, 0.5807491793847674,
                 0.6653599841807676);
  ExpectInterval(MeanRate({1, 0.5, 0.25}), 1.75 / 3, 0.16416520970429221, 0.9089186183365334);
}

// 1 - comb(n - c, k, exact=True) / comb(n, k, exact=True)
TEST(EstimatesTest, PassAtK) {
  EXPECT_NEAR(PassAtK(10, 3)[0], 0.3, kClose);
  EXPECT_NEAR(PassAtK(10, 3)[4], 0.9166666666666666, kClose);
  EXPECT_EQ(PassAtK(10, 3)[7], 1);
  EXPECT_NEAR(PassAtK(200, 2)[99], 0.7512562814070352, kClose);
  EXPECT_THAT(PassAtK(2, 0), ElementsAre(0, 0));
}

double McNemarExact(int wins, int losses) { return SignTest(wins, Values({{wins + losses, 0.5}})); }

// mcnemar(table, exact=True).pvalue
TEST(EstimatesTest, McNemarsExactTest) {
  EXPECT_EQ(McNemarExact(0, 0), 1);
  EXPECT_EQ(McNemarExact(3, 3), 1);
  EXPECT_NEAR(McNemarExact(5, 0), 0.0625, kClose);
  EXPECT_NEAR(McNemarExact(0, 6), 0.03125, kClose);
  EXPECT_NEAR(McNemarExact(12, 25), 0.04703102743951604, kClose);
  EXPECT_NEAR(McNemarExact(1100, 1000), 0.03072070786424249, kClose);
}

TEST(EstimatesTest, TheSideWithMoreSamplesIsAheadMoreOftenByLuck) {
  // Of four samples one is fixed, and three times in four it falls to the side that has three.
  EXPECT_NEAR(ChanceToLead({1, 3}, {0, 1}), 0.75, kClose);
  EXPECT_NEAR(ChanceToLead({3, 3}, {0, 1}), 0.25, kClose);
  // Three of six fixed: B gets none in 4 deals of 20, both in 4, and the other 12 are ties.
  EXPECT_NEAR(ChanceToLead({3, 4}, {0, 2}), 0.5, kClose);
  EXPECT_NEAR(SignTest(3, {0.25, 0.25, 0.5}), 2 * 0.25 * 0.25 * 0.5, kClose);
  EXPECT_NEAR(SignTest(0, {0.75, 0.5}), 2 * 0.25 * 0.5, kClose);
}

// zconfint(differences + [1, -1], ddof=0)
TEST(EstimatesTest, TheIntervalOfAPairedDifference) {
  ExpectInterval(MeanDifference(Values({{12, 1}, {5, -1}, {83, 0}})), 0.07, -0.01406460925929201,
                 0.15131951122007634);
  ExpectInterval(MeanDifference(Values({{25, 0}})), 0, -0.10265954254442057, 0.10265954254442057);
  ExpectInterval(MeanDifference({0.5, -0.25, 0, 1}), 0.3125, -0.36234979635343023,
                 0.779016463020097);
}

// A word for each task, and a sign for each sample: + fixed, - not, ! an infrastructure error,
// ? not ended. An x makes the task invalid.
v1::Eval EvalOf(absl::string_view words) {
  v1::Eval eval;
  for (const absl::string_view word : absl::StrSplit(words, ' ')) {
    v1::TaskResult& task = *eval.add_tasks();
    task.set_id(absl::StrCat(eval.tasks_size()));
    for (const char sign : word) {
      v1::SampleResult& sample = *task.add_samples();
      sample.set_run_id(absl::StrCat(task.id(), ".", task.samples_size()));
      sample.mutable_usage()->set_input_tokens(10);
      if (sign == 'x') task.set_invalid_reason("it passes");
      if (sign == '+') sample.set_verdict(v1::VERDICT_FIXED);
      if (sign == '-' || sign == 'x') sample.set_verdict(v1::VERDICT_NOT_FIXED);
      if (sign == '!') sample.set_verdict(v1::VERDICT_INFRA_ERROR);
    }
  }
  return eval;
}

TEST(TallyTest, LeavesInvalidTasksAndUnjudgedSamplesOutOfTheRate) {
  const v1::EvalStatistics statistics = Tally(EvalOf("+- +! -- x+ !! ??"));
  EXPECT_EQ(statistics.counted_tasks(), 3);
  EXPECT_EQ(statistics.resolved_tasks(), 2);
  EXPECT_EQ(statistics.invalid_tasks(), 1);
  EXPECT_EQ(statistics.infra_errors(), 3);
  EXPECT_EQ(statistics.ended_samples(), 10);
  EXPECT_EQ(statistics.usage().input_tokens(), 120);
  EXPECT_EQ(statistics.resolve_rate().value(), 0.5);
  EXPECT_THAT(statistics.pass_at_k(), ElementsAre(DoubleEq(0.5), DoubleEq(0.5)));
}

TEST(TallyTest, MoreSamplesOfTheSameTasksDoNotNarrowTheInterval) {
  EXPECT_NEAR(Tally(EvalOf("+ -")).resolve_rate().low(), 0.0945, 1e-4);
  EXPECT_NEAR(Tally(EvalOf("++++ ----")).resolve_rate().low(), 0.0945, 1e-4);
}

TEST(TallyTest, HasNoRateUntilATaskCounts) {
  EXPECT_FALSE(Tally(EvalOf("x ! ?")).has_resolve_rate());
}

TEST(TallyTest, ASampleWithNoRewardIsOutOfTheRateButALossInAComparison) {
  v1::Eval eval = EvalOf("+- --");
  const auto harbor = [&](int task, int sample) {
    return eval.mutable_tasks(task)->mutable_samples(sample)->mutable_harbor();
  };
  harbor(0, 0)->set_reward(1);
  harbor(0, 1)->set_failure(v1::HarborResult::FAILURE_MISSING);
  eval.mutable_tasks(0)->mutable_samples(1)->set_verdict(v1::VERDICT_NO_REWARD);
  harbor(1, 0)->set_reward(0.5);
  harbor(1, 1)->set_reward(0);

  const v1::EvalStatistics statistics = Tally(eval);
  EXPECT_EQ(statistics.resolve_rate().value(), 0.5);
  EXPECT_EQ(statistics.harbor().mean_reward(), 0.625);
  EXPECT_EQ(statistics.harbor().mean_reward_with_zeros(), 0.375);
  EXPECT_EQ(statistics.harbor().unrewarded_samples(), 1);
  EXPECT_EQ(Compare(eval, EvalOf("+ -")).value().rate_a().value(), 0.25);
}

TEST(CompareTest, PairsOnlyTheTasksThatCountInBoth) {
  const v1::EvalComparison comparison = Compare(EvalOf("+ - + x +"), EvalOf("- + + + ! +")).value();
  EXPECT_EQ(comparison.paired_tasks(), 3);
  EXPECT_EQ(comparison.unpaired_tasks(), 3);
  EXPECT_EQ(comparison.better_in_a(0).task_id(), "1");
  EXPECT_EQ(comparison.better_in_b(0).task_id(), "2");
  EXPECT_EQ(comparison.difference().value(), 0);
  EXPECT_TRUE(absl::IsFailedPrecondition(Compare(EvalOf("+ !"), EvalOf("x +")).status()));
}

std::string Times(int count, const std::string& word) {
  return absl::StrJoin(std::vector(count, word), " ");
}

TEST(CompareTest, EverySampleCountsWhateverItsPlace) {
  const v1::Eval single = EvalOf("+ + + + - - - -");
  for (const std::string& words : {Times(7, "+--") + " -++", Times(7, "--+") + " ++-"}) {
    const v1::EvalComparison comparison = Compare(EvalOf(words), single).value();
    EXPECT_NEAR(comparison.rate_a().value(), Tally(EvalOf(words)).resolve_rate().value(), kClose);
    EXPECT_NEAR(comparison.difference().value(), 9.0 / 24 - 0.5, kClose);
    EXPECT_FALSE(comparison.significant());
  }
}

TEST(CompareTest, WinsThatMoreSamplesExplainAreNoEvidence) {
  const v1::EvalComparison equal =
      Compare(EvalOf(Times(90, "+") + " " + Times(10, "-")), EvalOf(Times(100, "+++++++++-")))
          .value();
  EXPECT_EQ(equal.better_in_a_size(), 90);
  EXPECT_GT(equal.p_value(), 0.5);
  EXPECT_THAT(Compare(EvalOf(Times(8, "-")), EvalOf(Times(8, "+++"))).value().conclusion(),
              StartsWith("B is better"));
}

TEST(CompareTest, NamesTheRunsThatShowADifference) {
  const v1::EvalComparison comparison = Compare(EvalOf("-++"), EvalOf("!+--")).value();
  EXPECT_EQ(comparison.better_in_a(0).run_a(), "1.2");
  EXPECT_EQ(comparison.better_in_a(0).run_b(), "1.3");
}

TEST(CompareTest, ManySmallWinsAgainstALargeLossAreNoLead) {
  const v1::EvalComparison comparison = Compare(EvalOf(Times(9, "++++++++++") + " ----------"),
                                                EvalOf(Times(9, "+++++++++-") + " ++++++++++"))
                                            .value();
  EXPECT_LT(comparison.p_value(), 0.05);
  EXPECT_FALSE(comparison.significant());
}

TEST(CompareTest, SixFlipsOneWayAreTheFewestThatAreNoNoise) {
  const auto conclusion = [](absl::string_view a, absl::string_view b) {
    return Compare(EvalOf(a), EvalOf(b)).value().conclusion();
  };
  EXPECT_EQ(conclusion("+ + + + + -", "- - - - - -"),
            "The difference may be noise: A did better on 5 tasks and B on 0 (p = 0.062).");
  EXPECT_THAT(conclusion("- - - - - -", "+ + + + + +"), StartsWith("B is better"));
  EXPECT_THAT(conclusion("+- -", "+-+- -"), StartsWith("A and B did the same"));
}

}  // namespace
}  // namespace fixrunner::orchestrator
