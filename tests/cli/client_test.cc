#include "cli/client/client.h"

#include "common/files.h"
#include "fixrunner/v1/orchestrator.grpc.pb.h"
#include "rpc/grpc_support.h"
#include "tests/support/status_matchers.h"

namespace fixrunner::cli {
namespace {

using ::testing::ElementsAre;

// Loses contact after each event of a run that has three.
class UnsteadyOrchestrator : public v1::Orchestrator::Service {
  grpc::Status WatchRun(grpc::ServerContext* /*context*/, const v1::WatchRunRequest* request,
                        grpc::ServerWriter<v1::RunEvent>* stream) override {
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
  ~ClientTest() override { server_.Stop(); }

  TempFolder temp_ = TempFolder::Create(::testing::TempDir()).value();
  std::shared_ptr<UnsteadyOrchestrator> service_ = std::make_shared<UnsteadyOrchestrator>();
  GrpcServer server_ = StartGrpcServer("unix:" + (temp_.path() / "s").string(),
                                       {{v1::Orchestrator::service_full_name(), service_}})
                           .value();
  Client client_{{.address = server_.address}};
};

TEST_F(ClientTest, ResumesAfterTheLastEventThatItSaw) {
  std::vector<int64_t> seen;
  EXPECT_OK(
      client_.FollowRun("run", [&](const v1::RunEvent& event) { seen.push_back(event.number()); }));
  EXPECT_THAT(seen, ElementsAre(1, 2, 3));
}

TEST_F(ClientTest, DoesNotResumeAfterARefusal) {
  EXPECT_THAT(client_.FollowRun("other", [](const v1::RunEvent&) {}),
              FailsWith(absl::StatusCode::kNotFound, "no such run"));
}

TEST_F(ClientTest, JoinsAChangesPieces) {
  ASSERT_OK_AND_ASSIGN(const v1::ReadChangeResponse change, client_.ReadChange("run"));
  EXPECT_EQ(change.ShortDebugString(), R"(diff: "dd" files { path: "file" data: "xx" })");
}

}  // namespace
}  // namespace fixrunner::cli
