#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "cli/client/endpoint.h"
#include "fixrunner/v1/orchestrator.pb.h"

namespace fixrunner::cli {

class Connection;

// The orchestrator's calls, with their errors as the protocol lists them. Lost contact is always
// UNAVAILABLE and names the address. Safe to call from any thread.
class Client {
 public:
  // Returns false once the stream is broken.
  using UploadWriter = std::function<bool(const v1::UploadSourceRequest&)>;

  explicit Client(Endpoint endpoint);
  ~Client();

  // For the clients of the orchestrator's other services.
  Connection& connection() { return *connection_; }

  absl::StatusOr<v1::Config> GetConfig();
  // Gives the upload's id. An error from `produce` abandons the upload.
  absl::StatusOr<std::string> Upload(
      const std::function<absl::Status(const UploadWriter&)>& produce);
  // Gives the run's id.
  absl::StatusOr<std::string> StartRun(const v1::RunRequest& run);
  // Shows each event once, until the run ends. It resumes after lost contact, and gives up when
  // that has failed for some seconds. The run is cancelled if this process goes away.
  absl::Status FollowRun(const std::string& run_id,
                         const std::function<void(const v1::RunEvent&)>& on_event);
  absl::StatusOr<v1::Run> GetRun(const std::string& run_id, bool brief);
  absl::StatusOr<v1::ListRunsResponse> ListRuns(const v1::ListRunsRequest& request);
  // The whole stream as one message.
  absl::StatusOr<v1::ReadChangeResponse> ReadChange(const std::string& run_id);
  absl::StatusOr<std::vector<v1::TranscriptEntry>> ReadTranscript(const std::string& run_id);
  absl::StatusOr<std::vector<v1::TestResult>> ListTests(const std::string& run_id, int attempt);
  absl::StatusOr<v1::RunSummary> CancelRun(const std::string& run_id);
  absl::StatusOr<v1::DiagnoseResponse> Diagnose();
  absl::StatusOr<v1::CollectGarbageResponse> CollectGarbage(int64_t older_than_seconds);

 private:
  std::unique_ptr<Connection> connection_;
};

}  // namespace fixrunner::cli
