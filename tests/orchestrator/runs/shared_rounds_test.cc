#include "orchestrator/runs/shared_rounds.h"

#include <gmock/gmock.h>

namespace fixrunner::orchestrator {
namespace {

class SharedRoundsTest : public testing::Test {
 protected:
  SharedRoundsTest() { outcome_.run.exit.set_outcome(v1::OUTCOME_EXITED); }

  static PlantedControls Planted(const std::string& name, const std::string& path = "a.test.js") {
    return {.names = {name}, .for_baseline = {{path, File(name)}}};
  }

  const absl::Time start_ = absl::UnixEpoch();
  TestOutcome outcome_;
  SharedRounds rounds_;
};

TEST_F(SharedRoundsTest, ServesOnlyTheSameRoundWithControlsInTheSameFiles) {
  rounds_.Offer(1, Planted("first"), outcome_, start_);
  EXPECT_FALSE(rounds_.Take(2, Planted("second"), start_));
  EXPECT_FALSE(rounds_.Take(1, Planted("second", "b.test.js"), start_));
  const auto taken = rounds_.Take(1, Planted("second"), start_);
  ASSERT_TRUE(taken);
  EXPECT_THAT(taken->controls, testing::ElementsAre("first"));
  EXPECT_TRUE(taken->outcome.cached);
}

TEST_F(SharedRoundsTest, ServesTenSamplesWithItsOwn) {
  rounds_.Offer(1, Planted("first"), outcome_, start_);
  for (int i = 0; i < 9; ++i) EXPECT_TRUE(rounds_.Take(1, Planted("next"), start_));
  EXPECT_FALSE(rounds_.Take(1, Planted("next"), start_));
}

TEST_F(SharedRoundsTest, LastsAMinuteOrTenTimesAsLongAsItTook) {
  rounds_.Offer(1, Planted("quick"), outcome_, start_);
  outcome_.run.exit.set_duration_ms(30'000);
  rounds_.Offer(2, Planted("slow"), outcome_, start_);
  EXPECT_TRUE(rounds_.Take(1, Planted("next"), start_ + absl::Seconds(59)));
  EXPECT_FALSE(rounds_.Take(1, Planted("next"), start_ + absl::Seconds(61)));
  EXPECT_TRUE(rounds_.Take(2, Planted("next"), start_ + absl::Seconds(299)));
  EXPECT_FALSE(rounds_.Take(2, Planted("next"), start_ + absl::Seconds(301)));
}

TEST_F(SharedRoundsTest, KeepsNoRunThatWasCutShort) {
  outcome_.run.exit.set_outcome(v1::OUTCOME_TIMED_OUT);
  rounds_.Offer(1, Planted("first"), outcome_, start_);
  EXPECT_FALSE(rounds_.Take(1, Planted("second"), start_));
}

}  // namespace
}  // namespace fixrunner::orchestrator
