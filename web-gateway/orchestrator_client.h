#pragma once

#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "fixrunner/v1/orchestrator.pb.h"
#include "web-gateway/connection.h"
#include "web-gateway/message_stream.h"

namespace fixrunner::gateway {

using EventStream = MessageStream<v1::RunEvent>;

// An UploadSource call. Destroying it before Finish cancels the call, so that nothing is stored.
class UploadStream {
 public:
  virtual ~UploadStream() = default;
  // An error is the call's own, and ends the use of the stream.
  virtual absl::Status Write(const v1::UploadSourceRequest& piece) = 0;
  virtual absl::StatusOr<v1::UploadSourceResponse> Finish() = 0;
};

// The orchestrator's calls, with the errors that orchestrator.proto lists. Safe to call from any
// thread.
class OrchestratorClient {
 public:
  explicit OrchestratorClient(Connection& connection) : connection_(connection) {}

  absl::StatusOr<v1::Config> GetConfig();
  absl::StatusOr<v1::ListFixturesResponse> ListFixtures();
  std::unique_ptr<UploadStream> UploadSource();
  absl::StatusOr<v1::StartRunResponse> StartRun(const v1::StartRunRequest& request);
  absl::StatusOr<v1::StartRunResponse> RepeatRun(const std::string& run_id);
  absl::StatusOr<v1::Run> GetRun(const std::string& run_id, bool brief);
  absl::StatusOr<v1::ListRunsResponse> ListRuns(const v1::ListRunsRequest& request);
  std::unique_ptr<EventStream> WatchRun(const std::string& run_id, int64_t after);
  absl::StatusOr<std::string> ReadDiff(const std::string& run_id);
  absl::StatusOr<v1::ListTestsResponse> ListTests(const std::string& run_id, int attempt_number);
  absl::StatusOr<std::vector<v1::TranscriptEntry>> ReadTranscript(const std::string& run_id);
  absl::StatusOr<v1::RunSummary> CancelRun(const std::string& run_id);
  absl::Status DeleteRun(const std::string& run_id);

 private:
  Connection& connection_;
};

}  // namespace fixrunner::gateway
