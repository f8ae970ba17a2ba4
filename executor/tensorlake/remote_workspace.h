#pragma once

#include <memory>
#include <string>

#include "executor/backend/backend.h"
#include "executor/storage/snapshot_store.h"
#include "executor/tensorlake/guest_client.h"
#include "executor/tensorlake/provisioning.h"

namespace fixrunner::executor::tensorlake {

// The one file of a snapshot's stub in the store.
inline constexpr char kSnapshotIdFile[] = "tensorlake-id";

// What workspaces share. It outlives them.
struct RemoteHost {
  const Settings& settings;
  const Lifecycle& lifecycle;
  ResourceTracker& tracker;
  Storage storage;
  SnapshotScope scope;
};

// TENSORLAKE_REMOTE_ROOT, with no needless part.
std::filesystem::path RemoteRootOf(const Settings& settings);
// What all sandboxes have in common.
v1::Sandbox DescribeSandboxes(const Settings& settings);

// A workspace that has a sandbox to itself. Destroying it leaves the sandbox to the tracker.
class RemoteWorkspace final : public Workspace {
 public:
  // `base` is the snapshot that it is a fork of, or null. That stays for as long as it does.
  RemoteWorkspace(const RemoteHost& host, SnapshotHold base, Provisioned sandbox,
                  std::unique_ptr<GuestClient> guest)
      : host_(host),
        base_(std::move(base)),
        sandbox_(std::move(sandbox)),
        guest_(std::move(guest)) {}

  v1::CreateWorkspaceResponse Describe() const override;
  absl::Status Upload(v1::Area area, const ChunkSource& source) override;
  absl::StatusOr<v1::Exit> Execute(const v1::ExecuteRequest& request,
                                   const CommandObserver& observer) override;
  absl::Status Read(const v1::ReadRequest& request, FileChunker& out) override;
  absl::StatusOr<std::vector<v1::FileChange>> ListChanges() override;
  absl::StatusOr<SnapshotHold> Freeze(const v1::SnapshotRequest& request) override;
  // Keeps the sandbox itself with TENSORLAKE_KEEP_SANDBOXES, and otherwise a copy of its files.
  absl::StatusOr<std::string> Keep() override;
  void Abort() override { abort_.request_stop(); }
  v1::Sandbox::Cleanup TearDown() override;

 private:
  const std::string& sandbox_id() const { return sandbox_.state.id; }
  std::stop_token aborted() const { return abort_.get_token(); }
  absl::Status SetNetworkFor(const v1::ExecuteRequest& request, const std::stop_token& stop);
  absl::Status Download(const v1::GuestRequest& request, int64_t max_bytes,
                        const std::function<absl::Status(const v1::FileChunk&)>& take,
                        const std::stop_token& stop);
  // The same status, unless the sandbox turns out to have ended: that is UNAVAILABLE.
  absl::Status CheckSandbox(const absl::Status& status) const;

  const RemoteHost& host_;
  const SnapshotHold base_;
  Provisioned sandbox_;
  std::unique_ptr<GuestClient> guest_;
  std::stop_source abort_;
  // Unset after a change that may or may not have been made.
  std::optional<NetworkPolicy> network_ = NetworkPolicy{};
};

}  // namespace fixrunner::executor::tensorlake
