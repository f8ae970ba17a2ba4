#include "orchestrator/evals/evaluator.h"

#include <algorithm>
#include <condition_variable>
#include <mutex>

#include "orchestrator/store/database.h"
#include "tests/orchestrator/runs/core_fixture.h"

namespace fixrunner::orchestrator {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;

// Holds test commands until it is opened, and counts them.
class Gate {
 public:
  absl::StatusOr<int> Pass(const FakeExecutor::Process& process) {
    std::unique_lock lock(mutex_);
    most_ = std::max(most_, ++inside_);
    changed_.notify_all();
    const bool passed = changed_.wait(lock, process.stop, [&] { return is_open_; });
    --inside_;
    changed_.notify_all();
    return passed ? CompareFiles(process) : absl::CancelledError();
  }
  void AwaitInside(int count) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return inside_ >= count; });
  }
  void AwaitEmpty() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return inside_ == 0; });
  }
  void Open() {
    const std::lock_guard lock(mutex_);
    is_open_ = true;
    changed_.notify_all();
  }
  int most() {
    const std::lock_guard lock(mutex_);
    return most_;
  }

 private:
  std::mutex mutex_;
  std::condition_variable_any changed_;
  int inside_ = 0;
  int most_ = 0;
  bool is_open_ = false;
};

class EvaluatorTest : public CoreFixture {
 protected:
  EvaluatorTest() {
    executor_.programs["test"] = std::bind_front(&Gate::Pass, &gate_);
    request_.set_engine(v1::ENGINE_PATCH);
    request_.set_patch(DiffOf(fix_));
    request_.set_confirm(0);
    *task_.mutable_commands() = request_.commands();
    task_.mutable_source()->set_upload_id("source");
    task_.set_id("task");
    EXPECT_OK(store_->AddUpload({"source", "source", NewJob().task.tree_id()}));
  }

  void TearDown() override {
    evaluator_.reset();
    CoreFixture::TearDown();
  }

  // Also stands for a restart of the orchestrator.
  void Serve(int parallel_runs, bool resume = true) {
    evaluator_.reset();
    queue_.reset();
    StartQueue(parallel_runs);
    evaluator_.emplace(EvalFacilities{evals_, *store_, intake_, *queue_, baselines_}, settings_);
    ASSERT_OK(evaluator_->Recover(resume));
  }

  // One task, with a sample for each change.
  std::string Start(const std::vector<Change>& changes, int jobs) {
    v1::EvalPlan plan;
    plan.set_samples(static_cast<int>(changes.size()));
    plan.set_jobs(jobs);
    plan.mutable_run()->set_confirm(0);
    v1::EvalTask task = task_;
    for (int i = 0; i < plan.samples(); ++i)
      (*task.mutable_predictions())[i + 1] = DiffOf(changes[i]);
    return evaluator_->Start(plan, {task}, Policy::ForOwner()).value();
  }

  v1::Eval Current(const std::string& id) {
    return evaluator_->Get(id, v1::GetEvalRequest::DETAIL_RESULTS).value();
  }

  std::vector<v1::Verdict> VerdictsOf(const std::string& id) {
    evaluator_->Await(id, std::chrono::minutes(4));
    const v1::Eval eval = Current(id);
    std::vector<v1::Verdict> verdicts;
    for (const v1::SampleResult& sample : eval.tasks(0).samples())
      verdicts.push_back(sample.verdict());
    return verdicts;
  }

  void AwaitWaiting(int64_t count) {
    while (queue_->CountWaiting().value() != count) std::this_thread::yield();
  }

  Gate gate_;
  v1::EvalTask task_;
  const Settings settings_ =
      Settings::Load({.flags = {{"FIXRUNNER_HOME", folder_.path()}, {"MAX_PARALLEL_RUNS", "4"}},
                      .env_file = "/dev/null"})
          .value();
  const FixtureCatalog fixtures_{folder_.path(), trees_.scratch()};
  Intake intake_{*store_, trees_, fixtures_, std::bind_front(&Executor::Describe, &executor_), {}};
  EvalStore evals_{store_->database()};
  std::optional<Evaluator> evaluator_;
};

TEST_F(EvaluatorTest, SamplesShareOneBaseline) {
  gate_.Open();
  Serve(3);
  EXPECT_THAT(VerdictsOf(Start({fix_, miss_, fix_}, 3)),
              ElementsAre(v1::VERDICT_FIXED, v1::VERDICT_NOT_FIXED, v1::VERDICT_FIXED));
  EXPECT_EQ(executor_.executions("test"), 1 + 3);
}

TEST_F(EvaluatorTest, EvaluationsAndRunsShareOneCap) {
  Serve(4);
  for (int i = 0; i < 4; ++i) ASSERT_OK(store_->Enqueue(NewJob(), {}));
  queue_->Wake();
  gate_.AwaitInside(4);
  std::vector<std::string> ids(8);
  for (std::string& id : ids) id = Start({fix_, fix_, fix_, fix_}, 4);
  AwaitWaiting(32);
  EXPECT_EQ(store_->RunningIds()->size(), 4);

  gate_.Open();
  for (const std::string& id : ids) EXPECT_THAT(VerdictsOf(id), Each(v1::VERDICT_FIXED));
  EXPECT_EQ(gate_.most(), 4);
}

TEST_F(EvaluatorTest, ARunGoesBeforeTheSamplesThatWait) {
  Serve(1);
  const std::string id = Start({fix_, fix_, fix_}, 3);
  gate_.AwaitInside(1);
  AwaitWaiting(2);
  const std::string urgent = store_->Enqueue(NewJob(), {}).value();
  ASSERT_OK(queue_->Cancel(store_->RunningIds()->front()));
  gate_.AwaitInside(1);

  EXPECT_THAT(*store_->RunningIds(), ElementsAre(urgent));
}

TEST_F(EvaluatorTest, CancellingEndsItsRunningAndItsWaitingRuns) {
  Serve(1);
  const std::string id = Start({fix_, fix_, fix_}, 2);
  gate_.AwaitInside(1);
  AwaitWaiting(1);
  ASSERT_OK(evaluator_->Cancel(id));

  EXPECT_THAT(VerdictsOf(id),
              ElementsAre(v1::VERDICT_CANCELLED, v1::VERDICT_CANCELLED, v1::VERDICT_UNSPECIFIED));
  EXPECT_EQ(executor_.executions("test"), 1);
}

TEST_F(EvaluatorTest, TheRunsOfAnInterruptedOneWaitUntilItIsResumed) {
  task_.set_test_patch(DiffOf(Writing({{"tests/secret", "s\n"}})));
  Serve(1);
  const std::string id = Start({fix_, Writing({{"src/a", "a\n"}, {"src/secret", "s\n"}})}, 2);
  gate_.AwaitInside(1);
  AwaitWaiting(1);
  Serve(1, /*resume=*/false);
  gate_.Open();

  const std::string other = store_->Enqueue(NewJob(), {}).value();
  queue_->Wake();
  EXPECT_EQ(Ended(other).verdict(), v1::VERDICT_FIXED);
  EXPECT_EQ(Current(id).state(), v1::Eval::STATE_INTERRUPTED);
  EXPECT_EQ(store_->CountQueued({id}).value(), 2);
  EXPECT_EQ(queue_->CountWaiting().value(), 0);

  ASSERT_OK(evaluator_->Resume(id, Policy::ForOwner()));
  EXPECT_THAT(VerdictsOf(id), ElementsAre(v1::VERDICT_NOT_FIXED, v1::VERDICT_FIXED));
  EXPECT_EQ(store_->ListRuns({})->runs_size(), 3);
}

TEST_F(EvaluatorTest, ItCanBeReadWhileItsCancellationWaitsForTheDatabase) {
  Serve(1);
  const std::string id = Start({fix_}, 1);
  gate_.AwaitInside(1);
  std::jthread canceller;
  ASSERT_OK(store_->database().Write([&](SQLite::Database&) {
    canceller = std::jthread([&] { EXPECT_OK(evaluator_->Cancel(id)); });
    gate_.AwaitEmpty();
    EXPECT_EQ(Current(id).state(), v1::Eval::STATE_RUNNING);
  }));
}

}  // namespace
}  // namespace fixrunner::orchestrator
