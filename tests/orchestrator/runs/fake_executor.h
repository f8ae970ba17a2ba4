#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <string>

#include "absl/strings/str_cat.h"
#include "orchestrator/executors/executor.h"

namespace fixrunner::orchestrator {

// Workspaces are trees in memory, and programs are functions.
class FakeExecutor final : public Executor {
 public:
  struct Process {
    Tree& repo;
    const OutputSink& print;
    std::stop_token stop;
    const v1::ExecuteRequest& request;
  };
  // Gives the exit code. Programs run side by side.
  using Program = std::function<absl::StatusOr<int>(const Process&)>;

  // By name. Fill it in before the first call.
  std::map<std::string, Program> programs;
  bool is_of_earlier_release = false;

  int executions(const std::string& program) {
    const std::lock_guard lock(mutex_);
    return executions_[program];
  }
  size_t live_leases() {
    const std::lock_guard lock(mutex_);
    return leases_.size();
  }

  const std::string& address() const override { return address_; }

  absl::StatusOr<v1::DescribeResponse> Describe(const v1::DescribeRequest&) override {
    return v1::DescribeResponse();
  }

  absl::StatusOr<v1::ToolchainChoice> ChooseToolchains(
      const v1::ChooseToolchainsRequest& request, const std::function<void(const std::string&)>&,
      std::stop_token) override {
    if (is_of_earlier_release) return absl::UnimplementedError("");
    v1::ToolchainChoice choice;
    choice.set_image_id(request.image());
    return choice;
  }

  absl::StatusOr<v1::CreateWorkspaceResponse> CreateWorkspace(
      const v1::CreateWorkspaceRequest& request, std::stop_token) override {
    const std::string& snapshot = request.snapshot_lease_id();
    v1::CreateWorkspaceResponse response;
    *response.mutable_lease() = Lend(snapshot.empty() ? Tree() : Held(snapshot).now);
    response.set_isolation(v1::ISOLATION_SANDBOX);
    response.set_offline(true);
    response.set_network_remedy("plug it in");
    return response;
  }

  absl::Status Upload(const std::string& id, v1::Area area, const Change& files,
                      std::stop_token) override {
    if (!IsHeld(area)) return absl::OkStatus();
    Files& held = Held(id);
    for (const auto& [path, file] : files) {
      const std::string folder = path + "/";
      if (!file)
        std::erase_if(held.now, [&](const auto& one) { return one.first.starts_with(folder); });
    }
    held.given = WithChange(held.given, files);
    held.now = WithChange(held.now, files);
    return absl::OkStatus();
  }

  absl::StatusOr<v1::Exit> Execute(const v1::ExecuteRequest& request, const OutputSink& sink,
                                   std::stop_token stop) override {
    {
      const std::lock_guard lock(mutex_);
      ++executions_[request.argv(0)];
    }
    const absl::StatusOr<int> code =
        programs.at(request.argv(0))({Held(request.workspace_id()).now, sink, stop, request});
    if (!code.ok()) return code.status();
    v1::Exit exit;
    exit.set_outcome(v1::OUTCOME_EXITED);
    exit.set_code(*code);
    return exit;
  }

  absl::StatusOr<Tree> Read(const v1::ReadRequest& request, std::stop_token) override {
    Tree files = IsHeld(request.area()) ? Held(request.workspace_id()).now : Tree();
    std::erase_if(files, [&](const auto& file) {
      return !(file.first + "/").starts_with(request.path() + "/");
    });
    return files;
  }

  absl::StatusOr<std::vector<v1::FileChange>> ListChanges(const std::string& id,
                                                          std::stop_token) override {
    const Files& held = Held(id);
    std::vector<v1::FileChange> changes;
    for (const auto& [path, file] : ChangeBetween(held.given, held.now)) {
      v1::FileChange& change = changes.emplace_back();
      change.set_path(path);
      change.set_kind(!file                       ? v1::FileChange::KIND_DELETED
                      : held.given.contains(path) ? v1::FileChange::KIND_TOUCHED
                                                  : v1::FileChange::KIND_ADDED);
    }
    return changes;
  }

  absl::StatusOr<v1::SnapshotResponse> Snapshot(const v1::SnapshotRequest& request,
                                                std::stop_token) override {
    const Tree tree = Held(request.workspace_id()).now;
    v1::SnapshotResponse response;
    *response.mutable_lease() = Lend(tree);
    const std::lock_guard lock(mutex_);
    leases_.erase(request.workspace_id());
    if (!request.key().empty()) cache_[request.key()] = {tree, request.note()};
    return response;
  }

  absl::StatusOr<v1::LeaseSnapshotResponse> LeaseSnapshot(const v1::LeaseSnapshotRequest& request,
                                                          std::stop_token) override {
    const std::lock_guard lock(mutex_);
    v1::LeaseSnapshotResponse response;
    if (const auto found = cache_.find(request.key()); found != cache_.end()) {
      *response.mutable_lease() = Lend(found->second.first);
      response.set_note(found->second.second);
    }
    return response;
  }

  absl::StatusOr<v1::ReleaseResponse> Release(const v1::ReleaseRequest& request) override {
    const std::lock_guard lock(mutex_);
    leases_.erase(request.lease_id());
    return v1::ReleaseResponse();
  }

  absl::StatusOr<v1::PruneResponse> Prune(const v1::PruneRequest&) override {
    return v1::PruneResponse();
  }

 private:
  struct Files {
    // The snapshot and the uploads.
    Tree given;
    Tree now;
  };

  // As in an image that works at its root.
  static bool IsHeld(v1::Area area) { return area == v1::AREA_REPO || area == v1::AREA_ROOT; }

  v1::Lease Lend(const Tree& tree) {
    const std::lock_guard lock(mutex_);
    v1::Lease lease;
    lease.set_id(absl::StrCat(++last_id_));
    leases_[lease.id()] = {tree, tree};
    return lease;
  }

  // Throws if the lease has ended.
  Files& Held(const std::string& id) {
    const std::lock_guard lock(mutex_);
    return leases_.at(id);
  }

  const std::string address_ = "fake";
  std::recursive_mutex mutex_;  // Guards what follows.
  int last_id_ = 0;
  std::map<std::string, Files> leases_;
  // A tree and its note, by key.
  std::map<std::string, std::pair<Tree, std::string>> cache_;
  std::map<std::string, int> executions_;
};

}  // namespace fixrunner::orchestrator
