#pragma once

#include <string>
#include <vector>

#include "common/settings.h"
#include "executor/tensorlake/connection.h"

namespace fixrunner::executor::tensorlake {

struct NetworkPolicy {
  bool online = false;
  // Empty: any.
  std::vector<std::string> hosts;

  bool operator==(const NetworkPolicy&) const = default;
};

// The service has no labels, but it lists each sandbox with its network policy. So a sandbox is
// marked by being denied random addresses of a reserved range, which lead nowhere anyway.
using Mark = std::vector<std::string>;
Mark NewMark();

struct SandboxSpec {
  // Either may be empty.
  std::string name;
  std::string snapshot_id;
  Mark mark;
};

// Of a sandbox or a snapshot.
struct RemoteState {
  std::string id;
  std::string status;
  // Why it failed or ended, if the service says.
  std::string reason;
  // Of a sandbox: where its processes and files are served.
  std::string url;
};

// The service's lifecycle plane. Errors are those of Connection. Safe to use from any thread.
class Lifecycle {
 public:
  // The settings must outlive it.
  explicit Lifecycle(const Settings& settings);

  const Connection& connection() const { return connection_; }
  // Whether the service answers and takes the key.
  absl::Status Probe() const;

  // Asks once for a sandbox with no network. It may not be running yet.
  absl::StatusOr<RemoteState> CreateSandbox(const SandboxSpec& spec,
                                            const std::stop_token& stop) const;
  absl::StatusOr<RemoteState> GetSandbox(const std::string& id_or_name,
                                         const RetryPolicy& retry) const;
  absl::StatusOr<std::vector<std::string>> SandboxesWith(const Mark& mark,
                                                         const RetryPolicy& retry) const;
  absl::Status SetNetwork(const std::string& id, const NetworkPolicy& policy,
                          const std::stop_token& stop) const;
  // One that is unknown is no error.
  absl::Status Terminate(const std::string& id, const RetryPolicy& retry) const;

  // Asks once, and gives the snapshot's id.
  absl::StatusOr<std::string> StartSnapshot(const std::string& sandbox_id,
                                            const std::stop_token& stop) const;
  absl::StatusOr<RemoteState> GetSnapshot(const std::string& id, const std::stop_token& stop) const;
  absl::StatusOr<std::vector<std::string>> SnapshotsOf(const std::string& sandbox_id,
                                                       const RetryPolicy& retry) const;
  // One that is unknown is no error.
  absl::Status DeleteSnapshot(const std::string& id, const RetryPolicy& retry) const;

 private:
  HttpRequest Request(std::string method, absl::string_view path) const;
  absl::Status Delete(absl::string_view action, const std::string& path,
                      const RetryPolicy& retry) const;

  const Settings& settings_;
  const Connection connection_;
  const std::string base_;
};

}  // namespace fixrunner::executor::tensorlake
