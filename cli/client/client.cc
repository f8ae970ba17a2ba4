#include "cli/client/client.h"

#include <algorithm>
#include <chrono>
#include <thread>

#include "api/rules/about.h"
#include "cli/client/connection.h"
#include "common/status.h"
#include "fixrunner/v1/orchestrator.grpc.pb.h"

namespace fixrunner::cli {
namespace {

using Stub = v1::Orchestrator::Stub;
using std::chrono::steady_clock;

constexpr std::chrono::milliseconds kRetryPause(200);

bool IsFinal(const v1::RunEvent& event) {
  return event.has_status() && event.status().verdict() != v1::VERDICT_UNSPECIFIED;
}

}  // namespace

Client::Client(Endpoint endpoint)
    : connection_(std::make_unique<Connection>(std::move(endpoint))) {}

Client::~Client() = default;

absl::StatusOr<v1::Config> Client::GetConfig() {
  return connection_->Call(&Stub::GetConfig, v1::GetConfigRequest());
}

absl::StatusOr<std::string> Client::Upload(
    const std::function<absl::Status(const UploadWriter&)>& produce) {
  grpc::ClientContext context;
  connection_->Prepare(context);
  v1::UploadSourceResponse response;
  const auto stream = Stub(connection_->channel()).UploadSource(&context, &response);
  const absl::Status produced =
      produce([&](const v1::UploadSourceRequest& message) { return stream->Write(message); });
  if (produced.ok()) {
    stream->WritesDone();
  } else {
    context.TryCancel();
  }
  const grpc::Status finished = stream->Finish();
  RETURN_IF_ERROR(produced);
  RETURN_IF_ERROR(connection_->Translate(finished));
  return response.upload_id();
}

absl::StatusOr<std::string> Client::StartRun(const v1::RunRequest& run) {
  v1::StartRunRequest request;
  *request.mutable_run() = run;
  request.set_single_use_upload(true);
  ASSIGN_OR_RETURN(const v1::StartRunResponse response,
                   connection_->Call(&Stub::StartRun, request, Connection::kSlowCallLimit));
  return response.run_id();
}

absl::Status Client::FollowRun(const std::string& run_id,
                               const std::function<void(const v1::RunEvent&)>& on_event) {
  auto request = AboutRun<v1::WatchRunRequest>(run_id);
  request.set_cancel_on_disconnect(true);
  constexpr auto kNever = steady_clock::time_point::max();
  steady_clock::time_point give_up_at = kNever;
  while (true) {
    grpc::ClientContext context;
    connection_->Prepare(context);
    const auto stream = Stub(connection_->channel()).WatchRun(&context, request);
    bool ended = false;
    for (v1::RunEvent event; stream->Read(&event);) {
      give_up_at = kNever;
      request.set_after(event.number());
      ended = IsFinal(event);
      on_event(event);
    }
    absl::Status status = connection_->Translate(stream->Finish());
    if (ended) return absl::OkStatus();
    if (status.ok()) status = connection_->NoContact("the stream ended before the run");
    if (!absl::IsUnavailable(status)) return status;

    give_up_at = std::min(give_up_at, steady_clock::now() + Connection::kReconnectLimit);
    // The pause is for a server that connects and then refuses the call.
    std::this_thread::sleep_for(kRetryPause);
    if (steady_clock::now() >= give_up_at || !connection_->AwaitContact()) return status;
  }
}

absl::StatusOr<v1::Run> Client::GetRun(const std::string& run_id, bool brief) {
  auto request = AboutRun<v1::GetRunRequest>(run_id);
  request.set_brief(brief);
  return connection_->Call(&Stub::GetRun, request);
}

absl::StatusOr<v1::ListRunsResponse> Client::ListRuns(const v1::ListRunsRequest& request) {
  return connection_->Call(&Stub::ListRuns, request);
}

absl::StatusOr<v1::ReadChangeResponse> Client::ReadChange(const std::string& run_id) {
  auto request = AboutRun<v1::ReadChangeRequest>(run_id);
  grpc::ClientContext context;
  connection_->Prepare(context);
  const auto stream = Stub(connection_->channel()).ReadChange(&context, request);
  v1::ReadChangeResponse whole;
  for (v1::ReadChangeResponse part; stream->Read(&part);) {
    whole.mutable_diff()->append(part.diff());
    for (v1::FileChunk& chunk : *part.mutable_files()) {
      if (chunk.path().empty() && !whole.files().empty()) {
        whole.mutable_files()->rbegin()->mutable_data()->append(chunk.data());
      } else {
        *whole.add_files() = std::move(chunk);
      }
    }
  }
  RETURN_IF_ERROR(connection_->Translate(stream->Finish()));
  return whole;
}

absl::StatusOr<std::vector<v1::TranscriptEntry>> Client::ReadTranscript(const std::string& run_id) {
  auto request = AboutRun<v1::ReadTranscriptRequest>(run_id);
  grpc::ClientContext context;
  connection_->Prepare(context);
  const auto stream = Stub(connection_->channel()).ReadTranscript(&context, request);
  std::vector<v1::TranscriptEntry> entries;
  for (v1::TranscriptEntry entry; stream->Read(&entry);) entries.push_back(entry);
  RETURN_IF_ERROR(connection_->Translate(stream->Finish()));
  return entries;
}

absl::StatusOr<std::vector<v1::TestResult>> Client::ListTests(const std::string& run_id,
                                                              int attempt) {
  auto request = AboutRun<v1::ListTestsRequest>(run_id);
  request.set_attempt_number(attempt);
  grpc::ClientContext context;
  connection_->Prepare(context);
  const auto stream = Stub(connection_->channel()).ListTests(&context, request);
  std::vector<v1::TestResult> tests;
  for (v1::ListTestsResponse part; stream->Read(&part);) {
    tests.insert(tests.end(), part.tests().begin(), part.tests().end());
  }
  RETURN_IF_ERROR(connection_->Translate(stream->Finish()));
  return tests;
}

absl::StatusOr<v1::RunSummary> Client::CancelRun(const std::string& run_id) {
  auto request = AboutRun<v1::CancelRunRequest>(run_id);
  return connection_->Call(&Stub::CancelRun, request);
}

absl::StatusOr<v1::DiagnoseResponse> Client::Diagnose() {
  return connection_->Call(&Stub::Diagnose, v1::DiagnoseRequest(), Connection::kSlowCallLimit);
}

absl::StatusOr<v1::CollectGarbageResponse> Client::CollectGarbage(int64_t older_than_seconds) {
  v1::CollectGarbageRequest request;
  request.set_older_than_seconds(older_than_seconds);
  return connection_->Call(&Stub::CollectGarbage, request, Connection::kSlowCallLimit);
}

}  // namespace fixrunner::cli
