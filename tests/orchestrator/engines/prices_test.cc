#include "orchestrator/engines/budget.h"
#include "orchestrator/engines/engine_settings.h"
#include "tests/support/status_matchers.h"

namespace fixrunner::orchestrator {
namespace {

using testing::FieldsAre;
using testing::Optional;

absl::StatusOr<EngineSettings> PricedBy(const KeyValues& values) {
  return EngineSettings::From(
      Settings::Load({.environment = values, .env_file = "/dev/null"}).value());
}

TEST(PricesTest, BelongToOneModelEach) {
  ASSERT_OK_AND_ASSIGN(const EngineSettings settings,
                       PricedBy({{"MODEL", "usual"},
                                 {"MODEL_INPUT_PRICE", "7"},
                                 {"MODEL_OUTPUT_PRICE", "8"},
                                 {"MODEL_PRICES", "lab/small:8b = 0.5 / 2, big=5/25/0.5/6.25"}}));
  EXPECT_THAT(settings.PricesOf("usual"), Optional(FieldsAre(7, 8, 7, 7)));
  EXPECT_THAT(settings.PricesOf("lab/small:8b"), Optional(FieldsAre(0.5, 2, 0.5, 0.5)));
  EXPECT_THAT(settings.PricesOf("big"), Optional(FieldsAre(5, 25, 0.5, 6.25)));
  EXPECT_FALSE(settings.PricesOf("other"));
  EXPECT_OK(settings.CheckBudgetFor("other"));
}

TEST(PricesTest, ThatCannotBeUsedAreRefused) {
  const auto refused = [](const char* text) {
    return FailsWith(absl::StatusCode::kInvalidArgument, text);
  };
  for (const char* wrong :
       {"m", "m=1", "=1/2", "m=1/x", "m=-1/2", "m=nan/2", "m=1/2/3/4/5", "m=1/2,m=3/4"}) {
    EXPECT_THAT(PricedBy({{"MODEL_PRICES", wrong}}).status(), refused("MODEL_PRICES")) << wrong;
  }
  EXPECT_THAT(PricedBy({{"MODEL_INPUT_PRICE", "1"}}).status(), refused("MODEL_OUTPUT_PRICE"));
  EXPECT_THAT(PricedBy({{"MODEL_MAX_COST_USD", "1"}}).status(), refused("needs prices"));
}

TEST(PricesTest, ABudgetOfMoneyHoldsOnAServerThatCountsNoTokens) {
  Budget budget({.turns = 9, .tokens = 9'000'000, .seconds = 9, .cost_usd = 1}, Prices{.input = 2},
                {});
  EXPECT_EQ(budget.Charge({}, 500'000).cost_usd(), 0);
  EXPECT_THAT(budget.WhySpent(), testing::HasSubstr("MODEL_MAX_COST_USD"));
}

}  // namespace
}  // namespace fixrunner::orchestrator
