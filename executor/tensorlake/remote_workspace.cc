#include "executor/tensorlake/remote_workspace.h"

#include <algorithm>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "common/addresses.h"
#include "common/relative_path.h"
#include "common/status.h"
#include "common/text.h"
#include "executor/local/abilities.h"
#include "executor/local/files/areas.h"
#include "executor/local/files/uploader.h"
#include "executor/machine/environments.h"

namespace fixrunner::executor::tensorlake {
namespace {

namespace fs = std::filesystem;

// No sandbox lives longer, and far longer timeouts would overflow a clock.
constexpr absl::Duration kLongestCommand = absl::Hours(24 * 365);
constexpr absl::Duration kCancelCheck = absl::Milliseconds(20);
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
  v1::ExecuteRequest& execute = *call.mutable_execute() = request;
  execute.set_timeout_ms(
      std::min(request.timeout_ms(), absl::ToInt64Milliseconds(kLongestCommand)));
  KeyValues defaults = CleanEnvironment();
  if (!request.install_network()) defaults.merge(OfflineEnvironment());
  execute.mutable_environment()->insert(defaults.begin(), defaults.end());
  call.mutable_limits()->set_memory_mb(limits.memory_mb);
  call.mutable_limits()->set_processes(limits.processes);
  call.mutable_limits()->set_disk_mb(limits.disk_mb);
  call.mutable_limits()->set_output_mb(limits.output_mb);
  return call;
}

absl::Status Misbehaved() {
  return absl::InternalError("the sandbox sent what it was not asked for");
}

absl::Status ClientLeft() { return absl::CancelledError("the client is gone"); }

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
  sandbox.set_name(sandbox_.claim->debt().name());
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
  return Explained(guest_->Call(next, nullptr));
}

absl::StatusOr<v1::Exit> RemoteWorkspace::Execute(const v1::ExecuteRequest& request,
                                                  const CommandObserver& observer) {
  RETURN_IF_ERROR(Explained(SetNetworkFor(request)));
  const Limits limits = LimitsOf(host_.settings);
  const v1::GuestRequest call = GuestRequestOf(request, limits);

  std::stop_source cancel;
  const std::jthread watcher([&](const std::stop_token& done) {
    while (Pause(kCancelCheck, done) && !observer.cancelled()) continue;
    cancel.request_stop();
  });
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
  const absl::Status status = guest_->Call(
      call, on_reply, absl::Milliseconds(call.execute().timeout_ms()), cancel.get_token());
  if (status.ok()) return exit;
  // If this fails too, the command ends with the next call or with the sandbox.
  if (absl::IsCancelled(status)) guest_->Interrupt({absl::Seconds(1)}).IgnoreError();
  return Explained(status);
}

absl::Status RemoteWorkspace::SetNetworkFor(const v1::ExecuteRequest& request) {
  NetworkPolicy wanted;
  if (request.agent_grants()) wanted = PolicyFor(host_.settings.List(Setting::kAgentAllowedHosts));
  if (request.install_network()) {
    const std::vector<std::string> hosts = host_.settings.List(Setting::kInstallAllowedHosts);
    wanted = hosts.empty() ? NetworkPolicy{.online = true} : PolicyFor(hosts);
  }
  if (network_ == wanted) return absl::OkStatus();
  network_.reset();
  RETURN_IF_ERROR(host_.lifecycle.SetNetwork(sandbox_id(), wanted));
  network_ = wanted;
  return absl::OkStatus();
}

absl::Status RemoteWorkspace::Read(const v1::ReadRequest& request, FileChunker& out) {
  v1::GuestRequest call;
  *call.mutable_read() = request;
  return Download(call, request.max_bytes(), [&](const v1::FileChunk& chunk) {
    if (chunk.kind() > v1::FILE_KIND_EXECUTABLE) return Misbehaved();
    return out.Add(chunk.path(), chunk.kind(), chunk.data()) ? absl::OkStatus() : ClientLeft();
  });
}

absl::Status RemoteWorkspace::Download(
    const v1::GuestRequest& request, int64_t max_bytes,
    const std::function<absl::Status(const v1::FileChunk&)>& take) {
  size_t path_bytes = 0;
  return Explained(guest_->Call(request, [&](v1::GuestReply& reply) {
    for (const v1::FileChunk& chunk : reply.chunks()) {
      max_bytes -= std::ssize(chunk.data());
      path_bytes += sizeof chunk + chunk.path().size();
      const bool has_bad_path = !chunk.path().empty() && !CheckRelativePath(chunk.path()).ok();
      if (max_bytes < 0 || path_bytes > kMostPathBytes || has_bad_path) return Misbehaved();
      RETURN_IF_ERROR(take(chunk));
    }
    return absl::OkStatus();
  }));
}

absl::StatusOr<std::vector<v1::FileChange>> RemoteWorkspace::ListChanges() {
  v1::GuestRequest call;
  call.mutable_list_changes();
  std::vector<v1::FileChange> changes;
  size_t path_bytes = 0;
  RETURN_IF_ERROR(Explained(guest_->Call(call, [&](v1::GuestReply& reply) {
    for (v1::FileChange& change : *reply.mutable_changes()) {
      if ((path_bytes += sizeof change + change.path().size()) > kMostPathBytes)
        return Misbehaved();
      changes.push_back(std::move(change));
    }
    return absl::OkStatus();
  })));
  return changes;
}

absl::StatusOr<std::string> RemoteWorkspace::Keep() {
  if (host_.settings.Flag(Setting::kTensorlakeKeepSandboxes)) {
    sandbox_.claim->debt().set_kind(v1::Debt::KIND_KEPT_SANDBOX);
    sandbox_.claim->debt().set_since_unix_seconds(absl::ToUnixSeconds(absl::Now()));
    RETURN_IF_ERROR(sandbox_.claim->Save());
    return "";
  }
  ASSIGN_OR_RETURN(const fs::path folder, host_.root.NewFolder(host_.root.kept()));
  absl::Cleanup discard = [&] { host_.root.Discard(folder); };
  ASSIGN_OR_RETURN(const Folder kept, Folder::Open({folder}));
  ASSIGN_OR_RETURN(Folder repo, kept.MakeFolder("repo"));
  Uploader copy(std::move(repo));
  v1::GuestRequest call;
  call.set_export_max_bytes(LimitsOf(host_.settings).disk_mb * kMebibyte);
  RETURN_IF_ERROR(Download(call, call.export_max_bytes(), std::bind_front(&Uploader::Add, &copy)));
  RETURN_IF_ERROR(copy.Finish());
  std::move(discard).Cancel();
  return folder / "repo";
}

v1::Sandbox::Cleanup RemoteWorkspace::TearDown() {
  guest_.reset();
  if (sandbox_.claim->debt().kind() == v1::Debt::KIND_KEPT_SANDBOX)
    return v1::Sandbox::CLEANUP_KEPT;
  return sandbox_.claim->Settle().ok() ? v1::Sandbox::CLEANUP_TERMINATED
                                       : v1::Sandbox::CLEANUP_FAILED;
}

absl::StatusOr<int64_t> RemoteWorkspace::Seal() {
  v1::GuestRequest call;
  call.set_seal(true);
  int64_t bytes = 0;
  RETURN_IF_ERROR(Explained(guest_->Call(call, [&](v1::GuestReply& reply) {
    bytes = std::clamp<int64_t>(reply.bytes(), 0, int64_t{1} << 40);
    return absl::OkStatus();
  })));
  return bytes;
}

absl::Status RemoteWorkspace::Explained(const absl::Status& status) const {
  if (!absl::IsInternal(status) && !absl::IsNotFound(status)) return status;
  const absl::StatusOr<RemoteState> now =
      host_.lifecycle.GetSandbox(sandbox_id(), {absl::ZeroDuration()});
  const bool has_ended = now.ok() ? now->status != "running" : absl::IsNotFound(now.status());
  if (!has_ended) return absl::InternalError(status.message());
  const std::string reason = now.ok() ? now->reason : "";
  return absl::UnavailableError(
      absl::StrCat("Tensorlake ended the sandbox ", sandbox_id(),
                   reason.empty() ? "" : " for the reason " + Quoted(reason)));
}

}  // namespace fixrunner::executor::tensorlake
