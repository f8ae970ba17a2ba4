#include "web-gateway/orchestrator_client.h"

#include <grpcpp/grpcpp.h>

#include <mutex>
#include <set>

#include "absl/time/clock.h"
#include "common/grpc_support.h"
#include "common/status.h"
#include "fixrunner/v1/orchestrator.grpc.pb.h"

namespace fixrunner {

struct OrchestratorClient::Connection {
  std::unique_ptr<v1::Orchestrator::Stub> stub;
  std::string token;

  std::mutex mutex;  // Guards what follows.
  std::set<grpc::ClientContext*> calls;
  bool cancelled = false;
};

namespace {

using Connection = OrchestratorClient::Connection;
using Stub = v1::Orchestrator::Stub;

// For calls that only read. The others take as long as a clone, an upload or a run does.
constexpr absl::Duration kReadTimeout = absl::Seconds(30);

// The context of one call, which CancelAll can reach for as long as it lives.
class Call {
 public:
  explicit Call(Connection& connection, absl::Duration timeout = absl::InfiniteDuration())
      : connection_(connection) {
    AddToken(context_, connection.token);
    context_.set_deadline(absl::ToChronoTime(absl::Now() + timeout));
    const std::lock_guard lock(connection.mutex);
    connection.calls.insert(&context_);
    if (connection.cancelled) context_.TryCancel();
  }
  ~Call() {
    const std::lock_guard lock(connection_.mutex);
    connection_.calls.erase(&context_);
  }

  grpc::ClientContext* context() { return &context_; }

 private:
  Connection& connection_;
  grpc::ClientContext context_;
};

// Says whose fault it is where gRPC's own words do not.
absl::Status Explain(const grpc::Status& result) {
  const absl::Status status = FromGrpc(result);
  if (absl::IsUnauthenticated(status)) {
    return absl::InternalError("the gateway's ACCESS_TOKEN is not the orchestrator's");
  }
  if (absl::IsUnavailable(status) || absl::IsDeadlineExceeded(status) ||
      absl::IsCancelled(status)) {
    return WithContext(status, "the orchestrator could not answer");
  }
  return status;
}

template <typename Request, typename Response>
absl::StatusOr<Response> Unary(Connection& connection,
                               grpc::Status (Stub::*method)(grpc::ClientContext*, const Request&,
                                                            Response*),
                               const Request& request,
                               absl::Duration timeout = absl::InfiniteDuration()) {
  Call call(connection, timeout);
  Response response;
  RETURN_IF_ERROR(Explain((*connection.stub.*method)(call.context(), request, &response)));
  return response;
}

template <typename Request>
Request About(const std::string& run_id) {
  Request request;
  request.set_run_id(run_id);
  return request;
}

// Asynchronous, since a blocking read cannot time out. One operation is pending until the end.
class GrpcEventStream final : public EventStream {
 public:
  GrpcEventStream(Connection& connection, const v1::WatchRunRequest& request)
      : call_(connection),
        reader_(connection.stub->AsyncWatchRun(call_.context(), request, &queue_, this)) {}

  ~GrpcEventStream() override {
    call_.context()->TryCancel();
    while (!end_) Next(absl::InfiniteDuration());
  }

  std::optional<v1::RunEvent> Next(absl::Duration timeout) override {
    const auto deadline = absl::ToChronoTime(absl::Now() + timeout);
    void* tag = nullptr;
    bool ok = false;
    while (!end_ && queue_.AsyncNext(&tag, &ok, deadline) == grpc::CompletionQueue::GOT_EVENT) {
      if (tag == &status_) {
        end_ = Explain(status_);
      } else if (!ok) {
        reader_->Finish(&status_, &status_);
      } else {
        std::optional<v1::RunEvent> event;
        if (tag == &incoming_) event = std::move(incoming_);
        reader_->Read(&incoming_, &incoming_);
        if (event) return event;
      }
    }
    return std::nullopt;
  }

  const std::optional<absl::Status>& end() const override { return end_; }

 private:
  grpc::CompletionQueue queue_;
  Call call_;
  std::unique_ptr<grpc::ClientAsyncReader<v1::RunEvent>> reader_;
  v1::RunEvent incoming_;
  grpc::Status status_;
  std::optional<absl::Status> end_;
};

class GrpcUploadStream final : public UploadStream {
 public:
  explicit GrpcUploadStream(Connection& connection)
      : call_(connection), writer_(connection.stub->UploadSource(call_.context(), &response_)) {}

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

OrchestratorClient::OrchestratorClient(const std::string& address, std::string token)
    : connection_(std::make_unique<Connection>()) {
  connection_->stub = v1::Orchestrator::NewStub(OpenChannel(address));
  connection_->token = std::move(token);
}

OrchestratorClient::~OrchestratorClient() = default;

absl::StatusOr<v1::Config> OrchestratorClient::GetConfig() {
  return Unary(*connection_, &Stub::GetConfig, v1::GetConfigRequest(), kReadTimeout);
}

absl::StatusOr<v1::ListFixturesResponse> OrchestratorClient::ListFixtures() {
  return Unary(*connection_, &Stub::ListFixtures, v1::ListFixturesRequest(), kReadTimeout);
}

std::unique_ptr<UploadStream> OrchestratorClient::UploadSource() {
  return std::make_unique<GrpcUploadStream>(*connection_);
}

absl::StatusOr<v1::StartRunResponse> OrchestratorClient::StartRun(
    const v1::StartRunRequest& request) {
  return Unary(*connection_, &Stub::StartRun, request);
}

absl::StatusOr<v1::StartRunResponse> OrchestratorClient::RepeatRun(const std::string& run_id) {
  return Unary(*connection_, &Stub::RepeatRun, About<v1::RepeatRunRequest>(run_id));
}

absl::StatusOr<v1::Run> OrchestratorClient::GetRun(const std::string& run_id, bool brief) {
  auto request = About<v1::GetRunRequest>(run_id);
  request.set_brief(brief);
  return Unary(*connection_, &Stub::GetRun, request, kReadTimeout);
}

absl::StatusOr<v1::ListRunsResponse> OrchestratorClient::ListRuns(
    const v1::ListRunsRequest& request) {
  return Unary(*connection_, &Stub::ListRuns, request, kReadTimeout);
}

std::unique_ptr<EventStream> OrchestratorClient::WatchRun(const std::string& run_id,
                                                          int64_t after) {
  auto request = About<v1::WatchRunRequest>(run_id);
  request.set_after(after);
  return std::make_unique<GrpcEventStream>(*connection_, request);
}

absl::StatusOr<std::string> OrchestratorClient::ReadDiff(const std::string& run_id) {
  Call call(*connection_, kReadTimeout);
  const auto reader =
      connection_->stub->ReadChange(call.context(), About<v1::ReadChangeRequest>(run_id));
  std::string diff;
  for (v1::ReadChangeResponse piece; reader->Read(&piece);) diff += piece.diff();
  RETURN_IF_ERROR(Explain(reader->Finish()));
  return diff;
}

absl::StatusOr<v1::ListTestsResponse> OrchestratorClient::ListTests(const std::string& run_id,
                                                                    int attempt_number) {
  auto request = About<v1::ListTestsRequest>(run_id);
  request.set_attempt_number(attempt_number);
  Call call(*connection_, kReadTimeout);
  const auto reader = connection_->stub->ListTests(call.context(), request);
  v1::ListTestsResponse all;
  for (v1::ListTestsResponse piece; reader->Read(&piece);) all.MergeFrom(piece);
  RETURN_IF_ERROR(Explain(reader->Finish()));
  return all;
}

absl::StatusOr<std::vector<v1::TranscriptEntry>> OrchestratorClient::ReadTranscript(
    const std::string& run_id) {
  Call call(*connection_, kReadTimeout);
  const auto reader =
      connection_->stub->ReadTranscript(call.context(), About<v1::ReadTranscriptRequest>(run_id));
  std::vector<v1::TranscriptEntry> entries;
  for (v1::TranscriptEntry entry; reader->Read(&entry);) entries.push_back(entry);
  RETURN_IF_ERROR(Explain(reader->Finish()));
  return entries;
}

absl::StatusOr<v1::RunSummary> OrchestratorClient::CancelRun(const std::string& run_id) {
  return Unary(*connection_, &Stub::CancelRun, About<v1::CancelRunRequest>(run_id));
}

absl::Status OrchestratorClient::DeleteRun(const std::string& run_id) {
  return Unary(*connection_, &Stub::DeleteRun, About<v1::DeleteRunRequest>(run_id)).status();
}

void OrchestratorClient::CancelAll() {
  const std::lock_guard lock(connection_->mutex);
  connection_->cancelled = true;
  for (grpc::ClientContext* call : connection_->calls) call->TryCancel();
}

}  // namespace fixrunner
