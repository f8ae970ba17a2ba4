#include "orchestrator/workspaces/workspace.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "api/rules/clock.h"
#include "common/relative_path.h"
#include "common/status.h"
#include "common/text.h"

namespace fixrunner::orchestrator {

v1::Argv ArgvOf(std::initializer_list<absl::string_view> words) {
  v1::Argv argv;
  for (const absl::string_view word : words) argv.add_words(std::string(word));
  return argv;
}

bool FitsInArgv(const Change& change, size_t bytes_beside_path) {
  constexpr size_t kMaxBytes = size_t{96} << 10;
  size_t bytes = 0;
  for (const auto& [path, file] : change) {
    bytes += path.size() + bytes_beside_path;
    if (bytes > kMaxBytes || ToValidUtf8(path) != path) return false;
  }
  return true;
}

Workspace::Workspace(Executor& executor, v1::CreateWorkspaceResponse info, v1::Runner runner,
                     SandboxReport& report, std::stop_token stop)
    : executor_(&executor),
      info_(std::move(info)),
      lease_(executor, info_.lease()),
      runner_(runner),
      report_(&report),
      stop_(std::move(stop)) {}

Workspace::~Workspace() {
  if (!lease_.id().empty()) Release(/*keep=*/false).IgnoreError();
}

absl::StatusOr<v1::ReleaseResponse> Workspace::Release(bool keep) {
  absl::StatusOr<v1::ReleaseResponse> response = lease_.Release(keep);
  report_->AddCleanup(response.ok() ? response->cleanup() : v1::Sandbox::CLEANUP_FAILED);
  return response;
}

void Workspace::SetEnvironment(Variables variables) {
  for (auto& [name, value] : variables) {
    absl::StrReplaceAll({{"${$}", "$"}, {"${HOME}", info_.home_path()}}, &value);
  }
  environment_ = std::move(variables);
  // Test hooks add to these lists, and must not replace what an image has in them.
  for (const char* name : {"PYTHONPATH", "NODE_OPTIONS", "GOFLAGS"}) {
    const auto own = info_.image_environment().find(name);
    if (own != info_.image_environment().end()) environment_.emplace(name, own->second);
  }
}

absl::Status Workspace::Upload(v1::Area area, const Change& files) {
  return files.empty() ? absl::OkStatus() : executor_->Upload(lease_.id(), area, files, stop_);
}

absl::StatusOr<v1::Exit> Workspace::Execute(const Command& command) {
  return Execute(command, [](v1::Stream, absl::string_view) {});
}

absl::StatusOr<v1::Exit> Workspace::Execute(const Command& command, const OutputSink& sink) {
  v1::ExecuteRequest request;
  request.set_workspace_id(lease_.id());
  if (command.merge_stderr) {
    *request.mutable_argv() = ArgvOf({"sh", "-c", R"(exec "$@" 2>&1)", "sh"}).words();
  }
  request.mutable_argv()->MergeFrom(command.argv.words());
  request.mutable_environment()->insert(command.environment.begin(), command.environment.end());
  request.mutable_environment()->insert(environment_.begin(), environment_.end());
  request.set_timeout_ms(int64_t{command.timeout_seconds} * 1000);
  request.set_install_network(command.install_network);
  request.set_directory(command.directory);
  request.set_agent_grants(command.agent_grants);
  request.set_user(user_);
  if (network_) *request.mutable_network() = *network_;
  if (command.named_agent != nullptr) *request.mutable_named_agent() = *command.named_agent;
  ASSIGN_OR_RETURN(v1::Exit exit, executor_->Execute(request, sink, stop_));
  if (exit.outcome() == v1::OUTCOME_TIMED_OUT) {
    exit.set_detail(absl::StrCat("after ", request.timeout_ms(), " ms"));
  }
  return exit;
}

absl::StatusOr<v1::CommandResult> Workspace::Run(const Command& command, CommandLog& log,
                                                 const OutputSink& listener) {
  const auto sink = [&](v1::Stream stream, absl::string_view data) {
    log.Append(stream, data);
    if (listener) listener(stream, data);
  };
  v1::CommandResult result;
  *result.mutable_argv() = command.argv.words();
  result.set_cwd(
      absl::StrCat(info_.repo_path(), command.directory.empty() ? "" : "/", command.directory));
  result.set_runner(runner_);
  result.set_sandbox_id(info_.sandbox().id());
  *result.mutable_started_at() = TimestampNow();
  ASSIGN_OR_RETURN(*result.mutable_exit(), Execute(command, sink));
  *result.mutable_finished_at() = TimestampNow();
  if (result.exit().outcome() == v1::OUTCOME_NOT_STARTED) {
    log.Append(v1::STREAM_STDERR, result.exit().detail() + "\n");
  }
  log.CopyTo(result);
  return result;
}

absl::StatusOr<Tree> Workspace::Read(v1::Area area, const std::string& path, int64_t max_bytes) {
  v1::ReadRequest request;
  request.set_workspace_id(lease_.id());
  request.set_area(area);
  request.set_path(path);
  request.set_max_bytes(max_bytes);
  return executor_->Read(request, stop_);
}

absl::StatusOr<Tree> Workspace::ReadImageSource(int64_t max_bytes) {
  v1::ReadRequest request;
  request.set_workspace_id(lease_.id());
  request.set_image_source(true);
  request.set_max_bytes(max_bytes);
  return executor_->Read(request, stop_);
}

absl::StatusOr<std::vector<v1::FileChange>> Workspace::ListChanges() {
  ASSIGN_OR_RETURN(std::vector<v1::FileChange> changes, executor_->ListChanges(lease_.id(), stop_));
  std::erase_if(changes, [](const auto& change) { return IsLeftOutOfSources(change.path()); });
  return changes;
}

absl::StatusOr<std::set<std::string>> Workspace::ListTouched() {
  ASSIGN_OR_RETURN(const std::vector<v1::FileChange> changes, ListChanges());
  std::set<std::string> touched;
  for (const v1::FileChange& change : changes) touched.insert(change.path());
  return touched;
}

absl::StatusOr<Lease> Workspace::Snapshot(v1::SnapshotRequest request) && {
  request.set_workspace_id(lease_.id());
  ASSIGN_OR_RETURN(const v1::SnapshotResponse response, executor_->Snapshot(request, stop_));
  report_->AddCleanup(response.cleanup());
  return Lease(*executor_, response.lease());
}

absl::StatusOr<std::string> Workspace::Keep() && {
  NameInRun();
  ASSIGN_OR_RETURN(const v1::ReleaseResponse response, Release(/*keep=*/true));
  return response.kept_path();
}

absl::StatusOr<Workspace> WorkspaceFactory::Fork(const Lease& snapshot, const Change& files,
                                                 std::stop_token stop) {
  v1::CreateWorkspaceRequest request;
  *request.mutable_placement() = placement_;
  request.set_snapshot_lease_id(snapshot.id());
  ASSIGN_OR_RETURN(v1::CreateWorkspaceResponse info, executor_.CreateWorkspace(request, stop));
  Workspace workspace(executor_, std::move(info), placement_.runner(), sandboxes_, stop);
  sandboxes_.Offer(workspace.info().sandbox());
  std::unique_lock lock(mutex_);
  const bool is_first = !first_.has_lease();
  if (is_first) first_ = workspace.info();
  lock.unlock();
  if (is_first) RETURN_IF_ERROR(on_isolation_(workspace.info().isolation()));
  RETURN_IF_ERROR(workspace.Upload(v1::AREA_REPO, files));
  return workspace;
}

v1::CreateWorkspaceResponse WorkspaceFactory::abilities() const {
  const std::lock_guard lock(mutex_);
  return first_;
}

absl::StatusOr<CachedSnapshot> WorkspaceFactory::FindSnapshot(const std::string& key,
                                                              std::stop_token stop) {
  v1::LeaseSnapshotRequest request;
  *request.mutable_placement() = placement_;
  request.set_key(key);
  ASSIGN_OR_RETURN(const v1::LeaseSnapshotResponse found, executor_.LeaseSnapshot(request, stop));
  return CachedSnapshot{Lease(executor_, found.lease()), found.note(), found.forks_are_layers()};
}

}  // namespace fixrunner::orchestrator
