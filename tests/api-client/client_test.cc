#include "api/client/client.h"

#include <future>
#include <thread>

#include "absl/synchronization/notification.h"
#include "api/client/queries.h"
#include "common/files.h"
#include "fixrunner/v1/orchestrator.grpc.pb.h"
#include "rpc/grpc_support.h"
#include "tests/support/status_matchers.h"

namespace fixrunner {
namespace {

using ::testing::ElementsAre;
using enum absl::StatusCode;

grpc::Status AwaitCancel(const grpc::ServerContext& context) {
  while (!context.IsCancelled()) std::this_thread::sleep_for(std::chrono::milliseconds(5));
  return grpc::Status::CANCELLED;
}

class FakeOrchestrator : public v1::Orchestrator::Service {
 public:
  // Of the run "quiet", whose one event comes when `speak` is notified.
  absl::Notification speak;
  absl::Notification watcher_left;
  absl::Notification diagnosing;

 private:
  grpc::Status Diagnose(grpc::ServerContext* context, const v1::DiagnoseRequest* /*request*/,
                        v1::DiagnoseResponse* /*response*/) override {
    diagnosing.Notify();
    return AwaitCancel(*context);
  }

  grpc::Status UploadSource(grpc::ServerContext* /*context*/,
                            grpc::ServerReader<v1::UploadSourceRequest>* stream,
                            v1::UploadSourceResponse* response) override {
    for (v1::UploadSourceRequest piece; stream->Read(&piece);) {
      response->set_size(response->size() + piece.zip().size());
      if (response->size() > 10) return {grpc::StatusCode::OUT_OF_RANGE, "too large"};
    }
    return grpc::Status::OK;
  }

  // Loses contact after each event of the run "run", which has three.
  grpc::Status WatchRun(grpc::ServerContext* context, const v1::WatchRunRequest* request,
                        grpc::ServerWriter<v1::RunEvent>* stream) override {
    if (request->run_id() == "quiet") {
      speak.WaitForNotification();
      v1::RunEvent event;
      event.set_number(7);
      stream->Write(event);
      AwaitCancel(*context);
      watcher_left.Notify();
    }
    if (request->run_id() != "run") return {grpc::StatusCode::NOT_FOUND, "no such run"};
    v1::RunEvent event;
    event.set_number(request->after() + 1);
    if (event.number() == 3) event.mutable_status()->set_verdict(v1::VERDICT_FIXED);
    stream->Write(event);
    return event.number() == 2 ? grpc::Status::OK : grpc::Status(grpc::StatusCode::UNAVAILABLE, "");
  }

  grpc::Status ReadChange(grpc::ServerContext* /*context*/,
                          const v1::ReadChangeRequest* /*request*/,
                          grpc::ServerWriter<v1::ReadChangeResponse>* stream) override {
    for (const char* path : {"file", ""}) {
      v1::ReadChangeResponse part;
      part.set_diff("d");
      v1::FileChunk& chunk = *part.add_files();
      chunk.set_path(path);
      chunk.set_data("x");
      stream->Write(part);
    }
    return grpc::Status::OK;
  }
};

class ClientTest : public ::testing::Test {
 protected:
  ~ClientTest() override { server_.server.reset(); }

  TempFolder temp_ = TempFolder::Create(::testing::TempDir()).value();
  std::shared_ptr<FakeOrchestrator> service_ = std::make_shared<FakeOrchestrator>();
  GrpcServer server_ = StartGrpcServer("unix:" + (temp_.path() / "s").string(),
                                       {{v1::Orchestrator::service_full_name(), service_}})
                           .value();
  Client client_{{.address = server_.address}};
};

TEST_F(ClientTest, ResumesAfterTheLastEventThatItSaw) {
  std::vector<int64_t> seen;
  EXPECT_OK(FollowRun(client_, "run",
                      [&](const v1::RunEvent& event) { seen.push_back(event.number()); }));
  EXPECT_THAT(seen, ElementsAre(1, 2, 3));
}

TEST_F(ClientTest, DoesNotResumeAfterARefusal) {
  EXPECT_THAT(FollowRun(client_, "other", [](const v1::RunEvent&) {}),
              FailsWith(absl::StatusCode::kNotFound, "no such run"));
}

TEST_F(ClientTest, JoinsAChangesPieces) {
  ASSERT_OK_AND_ASSIGN(const v1::ReadChangeResponse change,
                       ReadChange(client_, "run", /*with_files=*/true));
  EXPECT_EQ(change.ShortDebugString(), R"(diff: "dd" files { path: "file" data: "xx" })");
}

TEST_F(ClientTest, AReadThatTimedOutLosesNothingAndDroppingTheStreamCancelsIt) {
  auto events = client_.Open(rpc::kWatchRun, rpc::RequestFor<v1::WatchRunRequest>("quiet"));
  EXPECT_FALSE(events->Next(absl::Milliseconds(1)));
  EXPECT_FALSE(events->end());
  service_->speak.Notify();
  EXPECT_EQ(events->Next().value().number(), 7);
  EXPECT_FALSE(events->Next(absl::Milliseconds(1)));
  events.reset();
  EXPECT_TRUE(service_->watcher_left.WaitForNotificationWithTimeout(absl::Minutes(1)));
}

TEST_F(ClientTest, CancelAllEndsCallsInFlightAndLaterOnes) {
  auto call = std::async(std::launch::async, [&] { return client_.Call(rpc::kDiagnose); });
  service_->diagnosing.WaitForNotification();
  client_.CancelAll();
  EXPECT_EQ(call.get().status().code(), kCancelled);
  EXPECT_EQ(client_.Call(rpc::kGetConfig).status().code(), kCancelled);
}

TEST_F(ClientTest, AppliesTheProgramsTimeoutAndWording) {
  Client client(
      {.address = server_.address,
       .timeouts = {{rpc::kSlow, absl::Milliseconds(20)}},
       .explain = [](const absl::Status& status) { return WithContext(status, "ours"); }});
  EXPECT_THAT(client.Call(rpc::kDiagnose), FailsWith(kDeadlineExceeded, "ours: "));
}

TEST_F(ClientTest, SendsEveryPieceOrNone) {
  for (const int count : {0, 3}) {
    const auto produce = [&](const auto& write) {
      v1::UploadSourceRequest piece;
      piece.set_zip("ab");
      for (int i = 0; i < count; ++i) write(piece);
      return absl::OkStatus();
    };
    ASSERT_OK_AND_ASSIGN(const auto stored, client_.Send(rpc::kUploadSource, produce));
    EXPECT_EQ(stored.size(), 2 * count);
  }
}

TEST_F(ClientTest, GivesTheProducersError) {
  const auto produce = [](const auto& /*write*/) { return absl::DataLossError("unreadable"); };
  EXPECT_THAT(client_.Send(rpc::kUploadSource, produce), FailsWith(kDataLoss, "unreadable"));
}

TEST_F(ClientTest, GivesTheServersReasonForEndingAnUploadEarly) {
  const auto produce = [](const auto& write) {
    v1::UploadSourceRequest piece;
    piece.set_zip(std::string(100'000, 'a'));
    while (write(piece)) continue;
    return absl::AbortedError("broken");
  };
  EXPECT_THAT(client_.Send(rpc::kUploadSource, produce), FailsWith(kOutOfRange, "too large"));
}

}  // namespace
}  // namespace fixrunner
