#include "orchestrator/store/run_store.h"

#include <thread>

#include "absl/time/clock.h"
#include "common/files.h"
#include "orchestrator/store/database.h"
#include "tests/support/jobs.h"
#include "tests/support/status_matchers.h"

namespace fixrunner::orchestrator {
namespace {

using ::testing::ElementsAre;
using Code = absl::StatusCode;

class RunStoreTest : public testing::Test {
 protected:
  void SetUp() override { Reopen(); }

  void Reopen() {
    store_.reset();
    ASSERT_OK_AND_ASSIGN(store_, RunStore::Open(folder_.path() / "db"));
  }

  void Enqueue(const std::string& id) { ASSERT_OK(store_->Enqueue(JobWithId(id), {})); }

  void BeginAttempt(const std::string& id) {
    v1::Attempt attempt;
    attempt.set_status(v1::RUN_STATUS_RUNNING);
    ASSERT_OK(store_->PutAttempt(id, attempt));
  }

  const TempFolder folder_ = *TempFolder::Create(testing::TempDir());
  std::unique_ptr<RunStore> store_;
};

TEST_F(RunStoreTest, HandsOutRunsInArrivalOrderAfterReopening) {
  Job job = JobWithId("b");
  job.task.set_trusted(true);
  job.task.set_test_patch("tests");
  job.task.mutable_request()->set_patch(std::string("\xff\0", 2));
  ASSERT_OK(store_->Enqueue(job, {}));
  Enqueue("a");
  Reopen();

  ASSERT_OK_AND_ASSIGN(const std::optional<Job> first, store_->ClaimNext());
  EXPECT_EQ(first->task.SerializeAsString(), job.task.SerializeAsString());
  EXPECT_EQ(store_->ClaimNext().value()->run.id(), "a");
  EXPECT_FALSE(store_->ClaimNext().value());
}

TEST_F(RunStoreTest, AKeyGivesTheFirstRunOrRefusesAnotherRequest) {
  ASSERT_OK(store_->Enqueue(JobWithId("a"), {"key", "request"}));

  EXPECT_EQ(store_->Enqueue(JobWithId("b"), {"key", "request"}).value(), "a");
  EXPECT_THAT(store_->Enqueue(JobWithId("c"), {"key", "other"}),
              FailsWith(Code::kAlreadyExists, "key"));
  EXPECT_EQ(store_->ListRuns({})->runs_size(), 1);
}

TEST_F(RunStoreTest, RefusesAJobThatItCouldNotReadBack) {
  Job job = JobWithId("a");
  job.task.mutable_request()->mutable_commands()->mutable_install()->add_words("caf\xe9");
  EXPECT_THAT(store_->Enqueue(job, {}), FailsWith(Code::kInvalidArgument, "UTF-8"));
  EXPECT_FALSE(store_->ClaimNext().value());
}

TEST_F(RunStoreTest, ARunEndsOnceAndLeavesNoAttemptRunning) {
  Enqueue("a");
  BeginAttempt("a");
  ASSERT_OK(store_->Finish("a", {v1::VERDICT_CANCELLED, "first"}));
  ASSERT_OK(store_->Finish("a", {v1::VERDICT_FIXED, "second"}));

  ASSERT_OK_AND_ASSIGN(const v1::Run run, store_->GetRun("a", false));
  EXPECT_EQ(run.status(), v1::RUN_STATUS_ERROR);
  EXPECT_EQ(run.message(), "first");
  EXPECT_EQ(run.attempts(0).status(), v1::RUN_STATUS_ERROR);
}

TEST_F(RunStoreTest, EventsReplayFromAnyNumberWithoutGaps) {
  Enqueue("a");
  for (int i = 0; i < 600; ++i) ASSERT_OK(store_->AddOutput("a", {}));
  ASSERT_OK(store_->Finish("a", {v1::VERDICT_FIXED}));

  int64_t last = 5;
  for (bool more = true; more;) {
    ASSERT_OK_AND_ASSIGN(const EventPage page, store_->ReadEvents("a", last, {}));
    for (const v1::RunEvent& event : page.events) ASSERT_EQ(event.number(), ++last);
    more = !page.is_last;
  }
  EXPECT_EQ(last, 602);
}

TEST_F(RunStoreTest, APrefixMustBeUnique) {
  Enqueue("ab1");
  Enqueue("ab2");

  EXPECT_EQ(store_->CompleteId("AB2").value(), "ab2");
  EXPECT_THAT(store_->CompleteId("ab"), FailsWith(Code::kInvalidArgument, "several"));
  EXPECT_THAT(store_->CompleteId("a%"), FailsWith(Code::kNotFound, "a%"));
}

TEST_F(RunStoreTest, ClearingOutSparesRunsThatHaveNotEnded) {
  Enqueue("ended");
  Enqueue("queued");
  ASSERT_OK(store_->AddUpload({"upload", "name", "uploaded tree"}));
  ASSERT_OK(store_->Finish("ended", {v1::VERDICT_FIXED}));

  EXPECT_EQ(store_->DeleteUpTo(absl::Now() - absl::Hours(1))->runs(), 0);
  EXPECT_THAT(*store_->TreesInUse(), ElementsAre("tree of queued", "uploaded tree"));
  EXPECT_EQ(store_->DeleteUpTo(absl::Now())->runs(), 1);
  EXPECT_THAT(*store_->TreesInUse(), ElementsAre("tree of queued"));
}

TEST_F(RunStoreTest, ClearingOutTakesAnyNumberOfRunsAndGivesTheirSpaceBack) {
  v1::RunEvent::Output output;
  output.set_text(std::string(40'000, 'x'));
  ASSERT_OK(store_->database().Write([&](SQLite::Database& db) {
    for (int i = 0; i < 450; ++i) {
      const std::string id = std::to_string(i);
      Query(db, "INSERT INTO runs (id, status, updated_at, run) VALUES (?, ?, 0, ?)", id,
            v1::RUN_STATUS_PASSED, output)
          .exec();
    }
  }));

  EXPECT_EQ(store_->DeleteUpTo(absl::Now())->runs(), 450);
  store_.reset();
  EXPECT_LT(std::filesystem::file_size(folder_.path() / "db"), 500'000);
}

TEST_F(RunStoreTest, ReadersNeverWaitForAWriter) {
  Enqueue("a");
  ASSERT_OK(store_->database().Write([&](SQLite::Database& db) {
    db.exec("DELETE FROM runs; PRAGMA incremental_vacuum");
    std::jthread([&] {
      EXPECT_EQ(store_->CompleteId("a").value(), "a");
      EXPECT_EQ(store_->GetRun("a", false)->status(), v1::RUN_STATUS_QUEUED);
      EXPECT_EQ(store_->ListRuns({})->runs_size(), 1);
      EXPECT_EQ(store_->ReadEvents("a", 0, {})->events.size(), 1);
      EXPECT_EQ(store_->CountQueued({""}).value(), 1);
    }).join();
  }));
  EXPECT_EQ(store_->ListRuns({})->runs_size(), 0);
}

TEST_F(RunStoreTest, ASecondOrchestratorIsRefused) {
  EXPECT_THAT(RunStore::Open(folder_.path() / "db"),
              FailsWith(Code::kFailedPrecondition, "another process"));
}

TEST(DatabaseTest, MigratesForwardAndNeverBack) {
  ASSERT_OK_AND_ASSIGN(const TempFolder folder, TempFolder::Create(testing::TempDir()));
  const auto path = folder.path() / "db";
  const Migration first = [](auto& db) { db.exec("CREATE TABLE t (a); INSERT INTO t VALUES (1)"); };
  const Migration second = [](auto& db) { db.exec("UPDATE t SET a = a + 1"); };
  const Migration broken = [](auto& db) { db.exec("nonsense"); };
  ASSERT_OK(Database::Open(path, {first}));
  EXPECT_THAT(Database::Open(path, {first, second, broken}),
              FailsWith(Code::kFailedPrecondition, "syntax"));

  EXPECT_OK(Database::Open(path, {first, second}).value()->Write([](SQLite::Database& db) {
    EXPECT_EQ(db.execAndGet("SELECT a FROM t").getInt(), 2);
    return absl::OkStatus();
  }));
  EXPECT_THAT(Database::Open(path, {first}), FailsWith(Code::kFailedPrecondition, "later release"));
}

}  // namespace
}  // namespace fixrunner::orchestrator
