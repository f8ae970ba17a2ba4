#include "executor/tensorlake/remote_workspace.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "common/addresses.h"
#include "common/relative_path.h"
#include "common/status.h"
#include "common/stop_when.h"
#include "common/text.h"
#include "executor/files/areas.h"
#include "executor/files/uploader.h"
#include "executor/machine/toolchain_table.h"
#include "executor/process/command_limits.h"

namespace fixrunner::executor::tensorlake {
namespace {

namespace fs = std::filesystem;

// Bounds the memory that a sandbox can make the executor and its client spend on paths.
constexpr size_t kMostPathBytes = size_t{256} << 20;

// The service's rules have no ports, and its loopback is not this machine's.
NetworkPolicy PolicyFor(const std::vector<std::string>& allowed_hosts) {
  NetworkPolicy policy;
  for (const std::string& entry : allowed_hosts) {
    const std::optional<HostPort> server = ParseHostPort(entry);
    const std::string host = server ? server->host : entry;
    if (!IsLoopbackHost(host)) policy.hosts.push_back(host);
  }
  policy.online = !policy.hosts.empty();
  return policy;
}

v1::GuestRequest GuestRequestOf(const v1::ExecuteRequest& request, const Limits& limits) {
  v1::GuestRequest call;
  *call.mutable_execute() = request;
  KeyValues defaults = CleanEnvironment();
  if (!request.install_network()) defaults.merge(OfflineEnvironment());
  call.mutable_execute()->mutable_environment()->insert(defaults.begin(), defaults.end());
  call.mutable_limits()->set_memory_mb(limits.memory_mb);
  call.mutable_limits()->set_processes(limits.processes);
  call.mutable_limits()->set_disk_mb(limits.disk_mb);
  call.mutable_limits()->set_output_mb(limits.output_mb);
  return call;
}

absl::Status Misbehaved() {
  return absl::InternalError("the sandbox sent what it was not asked for");
}

}  // namespace

fs::path RemoteRootOf(const Settings& settings) {
  return (settings.Path(Setting::kTensorlakeRemoteRoot) / "").lexically_normal().parent_path();
}

v1::Sandbox DescribeSandboxes(const Settings& settings) {
  v1::Sandbox sandbox;
  sandbox.set_image(settings.Text(Setting::kTensorlakeDefaultImage));
  sandbox.set_remote_root(RemoteRootOf(settings));
  return sandbox;
}

v1::CreateWorkspaceResponse RemoteWorkspace::Describe() const {
  const fs::path repo = RemoteRootOf(host_.settings);
  v1::CreateWorkspaceResponse response;
  response.set_isolation(v1::ISOLATION_MICROVM);
  response.set_repo_path(repo);
  response.set_home_path(repo.parent_path() / kHomeFolder);
  response.set_scratch_path(repo.parent_path() / kScratchFolder);
  response.set_offline(true);
  response.set_network_remedy("use the local runner and set LOCAL_TEST_NETWORK=true");
  v1::Sandbox& sandbox = *response.mutable_sandbox() = DescribeSandboxes(host_.settings);
  sandbox.set_id(sandbox_id());
  sandbox.set_name(sandbox_.handle->resource().name());
  return response;
}

absl::Status RemoteWorkspace::Upload(v1::Area area, const ChunkSource& source) {
  v1::GuestRequest request;
  request.mutable_upload()->set_area(area);
  const auto next = [&]() -> absl::StatusOr<const v1::GuestRequest*> {
    ASSIGN_OR_RETURN(const FileChunks* chunks, source());
    if (chunks == nullptr) return nullptr;
    *request.mutable_upload()->mutable_chunks() = *chunks;
    return &request;
  };
  return CheckSandbox(guest_->Call(next, nullptr, aborted()));
}

absl::StatusOr<v1::Exit> RemoteWorkspace::Execute(const v1::ExecuteRequest& request,
                                                  const CommandObserver& observer) {
  const StopWhen cancel(observer.cancelled);
  RETURN_IF_ERROR(CheckSandbox(SetNetworkFor(request, cancel.token())));
  const Limits limits = LimitsOf(host_.settings);
  const v1::GuestRequest call = GuestRequestOf(request, limits);

  v1::Exit exit;
  int64_t output_room = limits.output_mb * kMebibyte;
  const auto on_reply = [&](v1::GuestReply& reply) {
    for (const v1::OutputChunk& chunk : reply.output()) {
      if ((output_room -= std::ssize(chunk.data())) < 0) return Misbehaved();
      if (!observer.output(chunk.stream(), chunk.data())) return ClientLeft();
    }
    exit = reply.exit();
    return reply.last() && !reply.has_exit() ? Misbehaved() : absl::OkStatus();
  };
  const absl::Status status =
      guest_->Call(call, on_reply, cancel.token(), absl::Milliseconds(request.timeout_ms()));
  if (status.ok()) return exit;
  // If this fails too, the command ends with the next call or with the sandbox.
  if (absl::IsCancelled(status)) guest_->Interrupt({absl::Seconds(1), aborted()}).IgnoreError();
  return CheckSandbox(status);
}

absl::Status RemoteWorkspace::SetNetworkFor(const v1::ExecuteRequest& request,
                                            const std::stop_token& stop) {
  NetworkPolicy wanted;
  if (request.agent_grants()) wanted = PolicyFor(host_.settings.List(Setting::kAgentAllowedHosts));
  if (request.has_named_agent()) {
    wanted =
        PolicyFor({request.named_agent().hosts().begin(), request.named_agent().hosts().end()});
  }
  if (request.install_network()) {
    const std::vector<std::string> hosts = host_.settings.List(Setting::kInstallAllowedHosts);
    wanted = hosts.empty() ? NetworkPolicy{.online = true} : PolicyFor(hosts);
  }
  if (network_ == wanted) return absl::OkStatus();
  network_.reset();
  RETURN_IF_ERROR(host_.lifecycle.SetNetwork(sandbox_id(), wanted, stop));
  network_ = wanted;
  return absl::OkStatus();
}

absl::Status RemoteWorkspace::Read(const v1::ReadRequest& request, FileChunker& out) {
  v1::GuestRequest call;
  *call.mutable_read() = request;
  const auto take = [&](const v1::FileChunk& chunk) {
    if (chunk.kind() > v1::FILE_KIND_EXECUTABLE) return Misbehaved();
    return out.Add(chunk.path(), chunk.kind(), chunk.data()) ? absl::OkStatus() : ClientLeft();
  };
  return Download(call, request.max_bytes(), take, aborted());
}

absl::Status RemoteWorkspace::Download(
    const v1::GuestRequest& request, int64_t max_bytes,
    const std::function<absl::Status(const v1::FileChunk&)>& take, const std::stop_token& stop) {
  size_t path_bytes = 0;
  const auto on_reply = [&](v1::GuestReply& reply) {
    for (const v1::FileChunk& chunk : reply.chunks()) {
      max_bytes -= std::ssize(chunk.data());
      path_bytes += sizeof chunk + chunk.path().size();
      const bool has_bad_path = !chunk.path().empty() && !CheckRelativePath(chunk.path()).ok();
      if (max_bytes < 0 || path_bytes > kMostPathBytes || has_bad_path) return Misbehaved();
      RETURN_IF_ERROR(take(chunk));
    }
    return absl::OkStatus();
  };
  return CheckSandbox(guest_->Call(request, on_reply, stop));
}

absl::StatusOr<std::vector<v1::FileChange>> RemoteWorkspace::ListChanges() {
  v1::GuestRequest call;
  call.mutable_list_changes();
  std::vector<v1::FileChange> changes;
  size_t path_bytes = 0;
  const auto on_reply = [&](v1::GuestReply& reply) {
    for (v1::FileChange& change : *reply.mutable_changes()) {
      if ((path_bytes += sizeof change + change.path().size()) > kMostPathBytes)
        return Misbehaved();
      changes.push_back(std::move(change));
    }
    return absl::OkStatus();
  };
  RETURN_IF_ERROR(CheckSandbox(guest_->Call(call, on_reply, aborted())));
  return changes;
}

absl::StatusOr<std::string> RemoteWorkspace::Keep() {
  if (host_.settings.Flag(Setting::kTensorlakeKeepSandboxes)) {
    sandbox_.handle->resource().set_kind(RemoteResource::KIND_KEPT_SANDBOX);
    sandbox_.handle->resource().set_since_unix_seconds(absl::ToUnixSeconds(absl::Now()));
    RETURN_IF_ERROR(sandbox_.handle->Save());
    return "";
  }
  return host_.storage.root.Keep([&](const fs::path& folder) -> absl::Status {
    ASSIGN_OR_RETURN(const Folder kept, Folder::Open({folder}));
    ASSIGN_OR_RETURN(Folder repo, kept.MakeFolder("repo"));
    Uploader copy(std::move(repo));
    v1::GuestRequest call;
    call.set_export_max_bytes(LimitsOf(host_.settings).disk_mb * kMebibyte);
    const auto take = std::bind_front(&Uploader::Add, &copy);
    RETURN_IF_ERROR(Download(call, call.export_max_bytes(), take, {}));
    return copy.Finish();
  });
}

v1::Sandbox::Cleanup RemoteWorkspace::TearDown() {
  guest_.reset();
  if (sandbox_.handle->resource().kind() == RemoteResource::KIND_KEPT_SANDBOX)
    return v1::Sandbox::CLEANUP_KEPT;
  return sandbox_.handle->Remove().ok() ? v1::Sandbox::CLEANUP_TERMINATED
                                        : v1::Sandbox::CLEANUP_FAILED;
}

absl::StatusOr<SnapshotHold> RemoteWorkspace::Freeze(const v1::SnapshotRequest& request) {
  SnapshotRecord record;
  v1::GuestRequest call;
  call.set_seal(true);
  const auto on_reply = [&](v1::GuestReply& reply) {
    record.bytes = std::clamp<int64_t>(reply.bytes(), 0, int64_t{1} << 40);
    return absl::OkStatus();
  };
  RETURN_IF_ERROR(CheckSandbox(guest_->Call(call, on_reply, aborted())));
  ASSIGN_OR_RETURN(const Provisioned made,
                   ProvisionSnapshot(host_.lifecycle, host_.tracker, sandbox_id(), aborted()));
  const auto write_stub = [&](const fs::path& files) {
    made.handle->resource().set_cache_folder(files.parent_path().filename());
    RETURN_IF_ERROR(made.handle->Save());
    return WriteFile(files / kSnapshotIdFile, made.state.id);
  };
  return host_.storage.snapshots.Add(host_.scope, request, std::move(record), write_stub);
}

absl::Status RemoteWorkspace::CheckSandbox(const absl::Status& status) const {
  if (!absl::IsInternal(status) && !absl::IsNotFound(status)) return status;
  const absl::StatusOr<RemoteState> now =
      host_.lifecycle.GetSandbox(sandbox_id(), {absl::ZeroDuration(), aborted()});
  const bool has_ended = now.ok() ? now->status != "running" : absl::IsNotFound(now.status());
  if (!has_ended) return absl::InternalError(status.message());
  const std::string reason = now.ok() ? now->reason : "";
  return absl::UnavailableError(
      absl::StrCat("Tensorlake ended the sandbox ", sandbox_id(),
                   reason.empty() ? "" : " for the reason " + Quoted(reason)));
}

}  // namespace fixrunner::executor::tensorlake
