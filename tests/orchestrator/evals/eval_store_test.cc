#include "orchestrator/store/eval_store.h"

#include <random>

#include "orchestrator/evals/live_tally.h"
#include "tests/orchestrator/runs/core_fixture.h"

namespace fixrunner::orchestrator {
namespace {

using ::testing::IsEmpty;

constexpr int kTasks = 100;
constexpr int kSamples = 3;

class EvalStoreTest : public CoreFixture {
 protected:
  EvalStoreTest() {
    StoredEval stored;
    stored.eval.set_id("e");
    stored.eval.mutable_plan()->set_samples(kSamples);
    std::vector<v1::EvalTask> tasks(kTasks);
    for (int i = 0; i < kTasks; ++i) tasks[i].set_id(absl::StrCat("task ", i));
    EXPECT_OK(evals_.Add(stored, tasks));
  }

  void Put(int position, int sample, v1::Verdict verdict, const std::string& invalid_reason = "") {
    v1::SampleResult result;
    result.set_verdict(verdict);
    result.set_duration_ms(position + sample);
    result.set_invalid_reason(invalid_reason);
    ASSERT_OK(evals_.PutResult({"e", position, sample}, result));
  }

  v1::Eval Read(const ResultRange& range) { return evals_.Get("e", range).value().eval; }

  EvalStore evals_{store_->database()};
};

TEST_F(EvalStoreTest, APageHasItsOwnTasksResults) {
  for (const int position : {39, 40, 59, 60}) Put(position, 2, v1::VERDICT_FIXED);
  const v1::Eval page = Read({.offset = 40, .limit = 20});
  ASSERT_EQ(page.tasks_size(), 20);
  EXPECT_EQ(page.tasks(19).id(), "task 59");
  EXPECT_EQ(page.tasks(19).samples(1).duration_ms(), 61);
  EXPECT_EQ(Tally(page).ended_samples(), 2);
  EXPECT_TRUE(page.more());
  EXPECT_FALSE(Read({.offset = 80, .limit = 20}).more());
}

TEST_F(EvalStoreTest, ChangesComeOnceEachWithTheirLatestState) {
  Put(0, 1, v1::VERDICT_FIXED);
  const int64_t seen = Read({}).revision();
  Put(5, 1, v1::VERDICT_UNSPECIFIED);
  Put(6, 1, v1::VERDICT_FIXED);
  Put(5, 1, v1::VERDICT_REGRESSED);

  const v1::Eval first = Read({.limit = 1, .since = seen});
  EXPECT_EQ(first.changes(0).task_id(), "task 6");
  EXPECT_TRUE(first.more());
  const v1::Eval second = Read({.limit = 1, .since = first.revision()});
  EXPECT_EQ(second.changes(0).result().verdict(), v1::VERDICT_REGRESSED);
  EXPECT_FALSE(second.more());
  EXPECT_THAT(Read({.since = second.revision()}).changes(), IsEmpty());

  // The newest result is written over.
  Put(5, 1, v1::VERDICT_FIXED);
  EXPECT_EQ(Read({.since = second.revision()}).changes_size(), 1);
}

TEST_F(EvalStoreTest, ALiveTallyEqualsOneOfAllTheResults) {
  constexpr v1::Verdict kVerdicts[] = {v1::VERDICT_UNSPECIFIED, v1::VERDICT_FIXED,
                                       v1::VERDICT_NOT_FIXED, v1::VERDICT_INFRA_ERROR};
  std::minstd_rand chance(1);  // NOLINT(cert-msc51-cpp)
  const auto below = [&](int end) { return static_cast<int>(chance() % end); };
  Put(kTasks - 1, 1, v1::VERDICT_FIXED);
  LiveTally live(evals_, Read({}));
  for (int round = 0; round < 40; ++round) {
    for (int i = 0; i < round % 8; ++i) {
      Put(below(kTasks), below(kSamples + 1), kVerdicts[below(4)], below(10) == 0 ? "bad" : "");
    }
    ASSERT_EQ(live.Statistics().value().DebugString(), Tally(Read({})).DebugString());
  }
}

}  // namespace
}  // namespace fixrunner::orchestrator
