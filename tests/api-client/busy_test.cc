#include "api/rules/busy.h"

#include <google/protobuf/any.pb.h>
#include <google/protobuf/unknown_field_set.h>

#include "api/client/client.h"
#include "common/files.h"
#include "fixrunner/v1/orchestrator.grpc.pb.h"
#include "rpc/grpc_support.h"
#include "tests/support/status_matchers.h"

namespace fixrunner {
namespace {

using enum absl::StatusCode;

class RefusingOrchestrator : public v1::Orchestrator::Service {
 public:
  explicit RefusingOrchestrator(absl::Status refusal) : refusal_(std::move(refusal)) {}

  grpc::Status GetConfig(grpc::ServerContext* /*context*/, const v1::GetConfigRequest* /*request*/,
                         v1::Config* /*response*/) override {
    return ToGrpc(refusal_);
  }

 private:
  const absl::Status refusal_;
};

absl::Status AfterACall(const absl::Status& refusal) {
  const TempFolder temp = TempFolder::Create(::testing::TempDir()).value();
  GrpcServer server = StartGrpcServer("unix:" + (temp.path() / "s").string(),
                                      {{v1::Orchestrator::service_full_name(),
                                        std::make_shared<RefusingOrchestrator>(refusal)}})
                          .value();
  absl::Status received = Client({.address = server.address}).Call(rpc::kGetConfig).status();
  server.server.reset();
  return received;
}

TEST(BusyTest, SurvivesContextAndACall) {
  const absl::Status received = AfterACall(WithContext(BusyError("a queue"), "task"));
  EXPECT_THAT(received, FailsWith(kResourceExhausted, "task: too busy: a queue"));
  EXPECT_TRUE(IsBusy(received));
}

TEST(BusyTest, SurvivesAMessageThatIsTooLongForATrailer) {
  EXPECT_TRUE(IsBusy(AfterACall(BusyError(std::string(10'000, '%')))));
}

TEST(BusyTest, IsNotToldByTheWords) {
  const absl::Status full_disk = absl::ResourceExhaustedError("too busy: No space left on device");
  EXPECT_FALSE(IsBusy(full_disk));
  EXPECT_EQ(AfterACall(full_disk), full_disk);
}

// Other gRPC libraries read the details as a google.rpc.Status, and trust it over the headers.
TEST(BusyTest, TravelsInTheStandardForm) {
  google::protobuf::UnknownFieldSet fields;
  ASSERT_TRUE(fields.ParseFromString(ToGrpc(BusyError("a queue")).error_details()));
  ASSERT_EQ(fields.field_count(), 3);
  EXPECT_EQ(fields.field(0).varint(), grpc::StatusCode::RESOURCE_EXHAUSTED);
  EXPECT_EQ(fields.field(1).length_delimited(), "too busy: a queue");
  google::protobuf::Any detail;
  ASSERT_TRUE(detail.ParseFromString(fields.field(2).length_delimited()));
  EXPECT_EQ(detail.type_url(), "type.googleapis.com/google.rpc.RetryInfo");
}

}  // namespace
}  // namespace fixrunner
