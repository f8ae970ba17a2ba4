#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <string>

#include "orchestrator/executors/lease.h"
#include "orchestrator/workspaces/command_log.h"
#include "orchestrator/workspaces/sandbox_report.h"

namespace fixrunner::orchestrator {

v1::Argv ArgvOf(std::initializer_list<absl::string_view> words);

// Whether a command can name each path of `change`, with so many other bytes for each.
bool FitsInArgv(const Change& change, size_t bytes_beside_path);

using Variables = std::map<std::string, std::string>;

struct Command {
  v1::Argv argv;
  // Besides those of its workspace.
  Variables environment;
  int timeout_seconds = 0;
  bool install_network = false;
  bool agent_grants = false;
  // As in ExecuteRequest. May be null.
  const v1::NamedAgentGrants* named_agent = nullptr;
  // Where it starts. Empty: the source's root.
  std::string directory;
  // Its stderr is its stdout, so that the two keep their order.
  bool merge_stderr = false;
};

// A workspace on the executor, released on destruction. Its calls fail as Executor's do.
class Workspace {
 public:
  Workspace(Executor& executor, v1::CreateWorkspaceResponse info, v1::Runner runner,
            SandboxReport& report, std::stop_token stop);
  Workspace(Workspace&&) = default;
  ~Workspace();

  const v1::CreateWorkspaceResponse& info() const { return info_; }

  // What every command in it gets.
  const Variables& environment() const { return environment_; }
  // In a value, `${HOME}` stands for this workspace's, and `${$}` for a dollar sign.
  void SetEnvironment(Variables variables);
  // In an image: as whom the commands from now on run, and what they may reach.
  void SetRole(std::string user, v1::NetworkRule network) {
    user_ = std::move(user);
    network_ = std::move(network);
  }

  // Makes its sandbox, if it has one, the one that the run names.
  void NameInRun() { report_->Name(info_.sandbox()); }

  absl::Status Upload(v1::Area area, const Change& files);
  absl::StatusOr<v1::Exit> Execute(const Command& command, const OutputSink& sink);
  // Drops its output.
  absl::StatusOr<v1::Exit> Execute(const Command& command);
  // `listener`, if any, gets all the output, past the log's cap too.
  absl::StatusOr<v1::CommandResult> Run(const Command& command, CommandLog& log,
                                        const OutputSink& listener = {});
  absl::StatusOr<Tree> Read(v1::Area area, const std::string& path, int64_t max_bytes);
  absl::StatusOr<Tree> ReadImageSource(int64_t max_bytes);
  // The files that commands added, wrote to or deleted, less those that no source holds.
  absl::StatusOr<std::vector<v1::FileChange>> ListChanges();
  // Their paths.
  absl::StatusOr<std::set<std::string>> ListTouched();

  absl::StatusOr<Lease> Snapshot(v1::SnapshotRequest request) &&;
  // Gives the path at which the executor keeps it, or nothing if its sandbox is what is kept.
  absl::StatusOr<std::string> Keep() &&;

 private:
  absl::StatusOr<v1::ReleaseResponse> Release(bool keep);

  Executor* executor_;
  v1::CreateWorkspaceResponse info_;
  Lease lease_;
  v1::Runner runner_;
  SandboxReport* report_;
  std::stop_token stop_;
  Variables environment_;
  std::string user_;
  std::optional<v1::NetworkRule> network_;
};

struct CachedSnapshot {
  // With an empty id on a miss.
  Lease lease;
  std::string note;
  // As in LeaseSnapshotResponse.
  bool forks_are_layers = false;
};

// Where one run gets its workspaces. Safe to use from any thread.
class WorkspaceFactory {
 public:
  // `on_isolation` is called once, when the first workspace exists. It must outlive them all.
  WorkspaceFactory(
      Executor& executor, v1::Placement placement,
      std::function<absl::Status(v1::Isolation)> on_isolation,
      SandboxReport::Publish on_sandbox = [](const v1::Sandbox&) {})
      : executor_(executor),
        placement_(std::move(placement)),
        on_isolation_(std::move(on_isolation)),
        sandboxes_(std::move(on_sandbox)) {}

  // A fork of the snapshot, with `files` written over it. An empty lease gives an empty workspace.
  absl::StatusOr<Workspace> Fork(const Lease& snapshot, const Change& files, std::stop_token stop);
  absl::StatusOr<CachedSnapshot> FindSnapshot(const std::string& key, std::stop_token stop);

  const v1::Placement& placement() const { return placement_; }
  Executor& executor() const { return executor_; }
  const std::string& executor_address() const { return executor_.address(); }
  // What the first workspace said of itself, which holds for all. Empty until then.
  v1::CreateWorkspaceResponse abilities() const;

 private:
  Executor& executor_;
  const v1::Placement placement_;
  const std::function<absl::Status(v1::Isolation)> on_isolation_;
  mutable std::mutex mutex_;
  v1::CreateWorkspaceResponse first_;  // Guarded by mutex_.
  SandboxReport sandboxes_;
};

}  // namespace fixrunner::orchestrator
