#include "orchestrator/runs/run_queue.h"

#include <atomic>
#include <latch>
#include <semaphore>

#include "common/files.h"
#include "orchestrator/store/eval_store.h"
#include "tests/support/jobs.h"
#include "tests/support/status_matchers.h"

namespace fixrunner::orchestrator {
namespace {

class RunQueueTest : public testing::Test {
 protected:
  void Enqueue(const std::string& id) { ASSERT_OK(store_->Enqueue(JobWithId(id), {})); }

  v1::Run Current(const std::string& id) { return store_->GetRun(id, false).value(); }

  v1::Run Ended(const std::string& id) {
    for (int64_t after = 0;;) {
      const EventPage page = store_->ReadEvents(id, after, std::chrono::seconds(1)).value();
      if (page.is_last) return Current(id);
      after += std::ssize(page.events);
    }
  }

  // Work that goes on until it is stopped.
  RunQueue::Work Endless() {
    return [this](const Job&, std::stop_token stop) -> absl::StatusOr<Conclusion> {
      std::latch stopped(1);
      const std::stop_callback on_stop(stop, [&] { stopped.count_down(); });
      began_.release();
      stopped.wait();
      return absl::CancelledError();
    };
  }

  const TempFolder folder_ = *TempFolder::Create(testing::TempDir());
  const std::unique_ptr<RunStore> store_ = *RunStore::Open(folder_.path() / "db");
  std::counting_semaphore<> began_{0};
};

TEST_F(RunQueueTest, ARunEndsOnceThePatienceForAnExecutorIsSpent) {
  Enqueue("a");
  RunQueue queue(*store_, Endless());
  queue.HoldWithoutExecutor([](auto, auto) { return absl::UnavailableError("none answers"); },
                            absl::Milliseconds(20));
  ASSERT_OK(queue.Start(1));

  const v1::Run run = Ended("a");
  EXPECT_EQ(run.verdict(), v1::VERDICT_INFRA_ERROR);
  EXPECT_THAT(run.message(), testing::HasSubstr("after 20ms: none answers"));
}

TEST_F(RunQueueTest, RunsBeyondThePoolWaitTheirTurn) {
  for (const char* id : {"a", "b", "c", "d"}) Enqueue(id);
  RunQueue queue(*store_, Endless());
  ASSERT_OK(queue.Start(2));
  began_.acquire();
  began_.acquire();
  EXPECT_EQ(Current("c").status(), v1::RUN_STATUS_QUEUED);

  ASSERT_OK(queue.Cancel("d"));
  ASSERT_OK(queue.Cancel("a"));
  began_.acquire();

  EXPECT_EQ(Current("a").verdict(), v1::VERDICT_CANCELLED);
  EXPECT_EQ(Current("b").status(), v1::RUN_STATUS_RUNNING);
  EXPECT_EQ(Current("c").status(), v1::RUN_STATUS_RUNNING);
  EXPECT_EQ(Current("d").verdict(), v1::VERDICT_CANCELLED);
}

TEST_F(RunQueueTest, AWideLeaseLetsNoMoreOtherRunsGo) {
  v1::Eval owner;
  owner.set_id("owner");
  ASSERT_OK(EvalStore(store_->database()).Add({owner}, {}));
  for (const char* id : {"x", "y", "z"}) {
    Job job = JobWithId(id);
    job.run.mutable_evaluation()->set_eval_id("owner");
    ASSERT_OK(store_->Enqueue(job, {}));
  }
  for (const char* id : {"a", "b"}) Enqueue(id);
  RunQueue queue(*store_, Endless());
  const std::stop_source lease;
  queue.GrantLease("owner", lease.get_token(), 3);
  ASSERT_OK(queue.Start(1));
  for (int i = 0; i < 3; ++i) began_.acquire();
  EXPECT_THAT(*store_->RunningIds(), testing::UnorderedElementsAre("a", "x", "y"));

  ASSERT_OK(queue.Cancel("a"));
  began_.acquire();
  EXPECT_THAT(*store_->RunningIds(), testing::UnorderedElementsAre("b", "x", "y"));
}

TEST_F(RunQueueTest, StoppingPutsARunBackWithoutCountingIt) {
  Enqueue("a");
  {
    RunQueue queue(*store_, Endless());
    ASSERT_OK(queue.Start(1));
    began_.acquire();
  }
  EXPECT_EQ(Current("a").status(), v1::RUN_STATUS_QUEUED);
  EXPECT_EQ(Current("a").restarts(), 0);
}

TEST_F(RunQueueTest, ARunThatKeepsLosingItsExecutorIsGivenUp) {
  Enqueue("a");
  std::atomic<int> tries = 0;
  RunQueue queue(*store_, [&](const Job&, std::stop_token) -> absl::StatusOr<Conclusion> {
    ++tries;
    return absl::UnavailableError("gone");
  });
  ASSERT_OK(queue.Start(1));

  EXPECT_EQ(Ended("a").verdict(), v1::VERDICT_INFRA_ERROR);
  EXPECT_EQ(tries, 1 + RunQueue::kMaxRestarts);
}

TEST_F(RunQueueTest, ARunThatKeepsCrashingTheOrchestratorIsGivenUp) {
  Enqueue("a");
  for (int crashes = 0; crashes <= RunQueue::kMaxRestarts; ++crashes) {
    ASSERT_TRUE(store_->ClaimNext().value());
    ASSERT_OK(RunQueue(*store_, Endless()).Start(0));
  }
  EXPECT_EQ(Current("a").verdict(), v1::VERDICT_INFRA_ERROR);
  EXPECT_EQ(Current("a").restarts(), RunQueue::kMaxRestarts);
}

}  // namespace
}  // namespace fixrunner::orchestrator
