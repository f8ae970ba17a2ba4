#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "fixrunner/v1/executor.pb.h"

namespace fixrunner::executor {

struct File {
  std::string path;
  std::string data;
  v1::FileKind kind = v1::FILE_KIND_REGULAR;

  bool operator==(const File&) const = default;
};
std::ostream& operator<<(std::ostream& out, const File& file);

struct Ran {
  v1::Exit exit;
  // The last few megabytes of each stream.
  std::string out;
  std::string err;
  int64_t bytes = 0;
};

struct Listening {
  // Called with each piece of output. False cancels the call.
  std::function<bool(const std::string&)> on_output;
  // Cancels the call after this long.
  std::optional<std::chrono::microseconds> timeout;
};

// executor.proto, with the streams collected.
class Client {
 public:
  explicit Client(const std::string& address, std::string token = "");
  ~Client();

  absl::StatusOr<v1::DescribeResponse> Describe(const std::vector<std::string>& programs = {},
                                                bool diagnose = false);
  absl::StatusOr<v1::CreateWorkspaceResponse> Create(const std::string& snapshot = "",
                                                     const v1::Placement& placement = {});
  // Chooses the id of its lease.
  absl::StatusOr<v1::CreateWorkspaceResponse> CreateAs(const std::string& lease_id);
  // One message for each chunk.
  absl::Status Upload(const std::string& workspace, const std::vector<File>& chunks,
                      v1::Area area = v1::AREA_REPO);
  absl::StatusOr<Ran> Execute(const v1::ExecuteRequest& request, const Listening& listening = {});
  absl::StatusOr<std::vector<File>> Read(const std::string& workspace, const std::string& path,
                                         v1::Area area = v1::AREA_REPO, int64_t max_bytes = 0);
  // Each as `+path`, `~path` or `-path`.
  absl::StatusOr<std::vector<std::string>> ListChanges(const std::string& workspace);
  // Gives the lease's id.
  absl::StatusOr<std::string> Snapshot(const std::string& workspace, const std::string& key = "",
                                       int64_t max_age_seconds = 0, const std::string& note = "");
  absl::StatusOr<v1::LeaseSnapshotResponse> LeaseSnapshot(const std::string& key);
  absl::Status Renew(const std::vector<std::string>& leases);
  // Gives the kept path.
  absl::StatusOr<std::string> Release(const std::string& lease, bool keep = false);
  absl::StatusOr<v1::PruneResponse> Prune(int64_t older_than_seconds = 0);

 private:
  struct Connection;
  std::unique_ptr<Connection> connection_;
};

}  // namespace fixrunner::executor
