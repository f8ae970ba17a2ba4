#include "web-gateway/orchestrator_client.h"

#include "api/rules/about.h"
#include "fixrunner/v1/orchestrator.grpc.pb.h"
#include "web-gateway/calls.h"

namespace fixrunner::gateway {
namespace {

using Stub = v1::Orchestrator::Stub;

class GrpcUploadStream final : public UploadStream {
 public:
  explicit GrpcUploadStream(Connection& connection)
      : call_(connection),
        writer_(Stub(connection.channel()).UploadSource(call_.context(), &response_)) {}

  ~GrpcUploadStream() override {
    if (finished_) return;
    call_.context()->TryCancel();
    writer_->Finish();
  }

  absl::Status Write(const v1::UploadSourceRequest& piece) override {
    if (writer_->Write(piece)) return absl::OkStatus();
    RETURN_IF_ERROR(Finish().status());
    return absl::InternalError("the orchestrator accepted an upload before its end");
  }

  absl::StatusOr<v1::UploadSourceResponse> Finish() override {
    finished_ = true;
    writer_->WritesDone();
    RETURN_IF_ERROR(Explain(writer_->Finish()));
    return response_;
  }

 private:
  Call call_;
  v1::UploadSourceResponse response_;
  std::unique_ptr<grpc::ClientWriter<v1::UploadSourceRequest>> writer_;
  bool finished_ = false;
};

}  // namespace

absl::StatusOr<v1::Config> OrchestratorClient::GetConfig() {
  return Unary(connection_, &Stub::GetConfig, v1::GetConfigRequest(), kReadTimeout);
}

absl::StatusOr<v1::ListFixturesResponse> OrchestratorClient::ListFixtures() {
  return Unary(connection_, &Stub::ListFixtures, v1::ListFixturesRequest(), kReadTimeout);
}

std::unique_ptr<UploadStream> OrchestratorClient::UploadSource() {
  return std::make_unique<GrpcUploadStream>(connection_);
}

absl::StatusOr<v1::StartRunResponse> OrchestratorClient::StartRun(
    const v1::StartRunRequest& request) {
  return Unary(connection_, &Stub::StartRun, request);
}

absl::StatusOr<v1::StartRunResponse> OrchestratorClient::RepeatRun(const std::string& run_id) {
  return Unary(connection_, &Stub::RepeatRun, AboutRun<v1::RepeatRunRequest>(run_id));
}

absl::StatusOr<v1::Run> OrchestratorClient::GetRun(const std::string& run_id, bool brief) {
  auto request = AboutRun<v1::GetRunRequest>(run_id);
  request.set_brief(brief);
  return Unary(connection_, &Stub::GetRun, request, kReadTimeout);
}

absl::StatusOr<v1::ListRunsResponse> OrchestratorClient::ListRuns(
    const v1::ListRunsRequest& request) {
  return Unary(connection_, &Stub::ListRuns, request, kReadTimeout);
}

std::unique_ptr<EventStream> OrchestratorClient::WatchRun(const std::string& run_id,
                                                          int64_t after) {
  auto request = AboutRun<v1::WatchRunRequest>(run_id);
  request.set_after(after);
  return std::make_unique<GrpcMessageStream<v1::RunEvent>>(connection_, &Stub::AsyncWatchRun,
                                                           request);
}

absl::StatusOr<std::string> OrchestratorClient::ReadDiff(const std::string& run_id) {
  Call call(connection_, kReadTimeout);
  const auto reader = Stub(connection_.channel())
                          .ReadChange(call.context(), AboutRun<v1::ReadChangeRequest>(run_id));
  std::string diff;
  for (v1::ReadChangeResponse piece; reader->Read(&piece);) diff += piece.diff();
  RETURN_IF_ERROR(Explain(reader->Finish()));
  return diff;
}

absl::StatusOr<v1::ListTestsResponse> OrchestratorClient::ListTests(const std::string& run_id,
                                                                    int attempt_number) {
  auto request = AboutRun<v1::ListTestsRequest>(run_id);
  request.set_attempt_number(attempt_number);
  Call call(connection_, kReadTimeout);
  const auto reader = Stub(connection_.channel()).ListTests(call.context(), request);
  v1::ListTestsResponse all;
  for (v1::ListTestsResponse piece; reader->Read(&piece);) all.MergeFrom(piece);
  RETURN_IF_ERROR(Explain(reader->Finish()));
  return all;
}

absl::StatusOr<std::vector<v1::TranscriptEntry>> OrchestratorClient::ReadTranscript(
    const std::string& run_id) {
  Call call(connection_, kReadTimeout);
  const auto reader =
      Stub(connection_.channel())
          .ReadTranscript(call.context(), AboutRun<v1::ReadTranscriptRequest>(run_id));
  std::vector<v1::TranscriptEntry> entries;
  for (v1::TranscriptEntry entry; reader->Read(&entry);) entries.push_back(entry);
  RETURN_IF_ERROR(Explain(reader->Finish()));
  return entries;
}

absl::StatusOr<v1::RunSummary> OrchestratorClient::CancelRun(const std::string& run_id) {
  return Unary(connection_, &Stub::CancelRun, AboutRun<v1::CancelRunRequest>(run_id));
}

absl::Status OrchestratorClient::DeleteRun(const std::string& run_id) {
  return Unary(connection_, &Stub::DeleteRun, AboutRun<v1::DeleteRunRequest>(run_id)).status();
}

}  // namespace fixrunner::gateway
