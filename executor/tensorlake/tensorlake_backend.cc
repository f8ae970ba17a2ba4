#include "executor/tensorlake/tensorlake_backend.h"

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "absl/time/clock.h"
#include "common/ids.h"
#include "common/status.h"
#include "common/text.h"
#include "executor/local/files/areas.h"
#include "executor/local/findings.h"
#include "executor/tensorlake/remote_workspace.h"

namespace fixrunner::executor {
namespace tensorlake {
namespace {

namespace fs = std::filesystem;

constexpr char kTopic[] = "tensorlake";
// The one file of a snapshot's stub in the cache.
constexpr char kIdFile[] = "tensorlake-id";

struct RemoteSnapshot final : Snapshot {
  RemoteSnapshot(SnapshotStore::Hold stub, std::string id)
      : stub(std::move(stub)), id(std::move(id)) {}
  const std::string& note() const override { return stub->note(); }

  const SnapshotStore::Hold stub;
  const std::string id;
};

// All that a snapshot's content, or its use, depends on.
std::string FingerprintOf(const Settings& settings, const KeyValues& programs) {
  Digest digest;
  for (const Setting setting :
       {Setting::kTensorlakeApiUrl, Setting::kTensorlakeDefaultImage, Setting::kTensorlakeDiskMb,
        Setting::kTensorlakeRemoteRoot, Setting::kInstallAllowedHosts}) {
    digest.Add(settings.Text(setting));
  }
  for (const auto& [name, content] : programs) digest.Add(content);
  return digest.Hex();
}

class TensorlakeBackend final : public Backend {
 public:
  TensorlakeBackend(const Settings& settings, WorkspaceRoot& root, SnapshotStore& snapshots,
                    KeyValues programs, const fs::path& ledger)
      : settings_(settings),
        root_(root),
        snapshots_(snapshots),
        programs_(std::move(programs)),
        fingerprint_(FingerprintOf(settings, programs_)),
        lifecycle_(settings),
        janitor_(lifecycle_, ledger, root.snapshots()) {}

  v1::DescribeResponse Describe(const v1::DescribeRequest& request) override {
    v1::DescribeResponse response;
    v1::RunnerDescription& runner = *response.add_runners();
    runner.set_runner(v1::RUNNER_TENSORLAKE);
    runner.set_isolation(v1::ISOLATION_MICROVM);
    *runner.mutable_sandbox() = DescribeSandboxes(settings_);
    if (request.diagnose()) *response.add_findings() = Diagnose();
    return response;
  }

  absl::StatusOr<std::unique_ptr<Workspace>> Create(
      const v1::Placement& placement, std::shared_ptr<const Snapshot> snapshot) override {
    const std::string snapshot_id =
        snapshot ? static_cast<const RemoteSnapshot&>(*snapshot).id : "";
    ASSIGN_OR_RETURN(Provisioned sandbox,
                     ProvisionSandbox(lifecycle_, janitor_, NameStem(placement), snapshot_id));
    ASSIGN_OR_RETURN(SandboxProxy proxy,
                     SandboxProxy::For(lifecycle_.connection(), sandbox.state,
                                       settings_.Text(Setting::kTensorlakeApiUrl)));
    const KeyValues none;
    ASSIGN_OR_RETURN(auto guest, GuestClient::Start(std::move(proxy), snapshot ? none : programs_,
                                                    RemoteRootOf(settings_)));
    return std::make_unique<RemoteWorkspace>(RemoteHost{settings_, lifecycle_, root_},
                                             std::move(snapshot), std::move(sandbox),
                                             std::move(guest));
  }

  absl::StatusOr<std::shared_ptr<const Snapshot>> Freeze(
      Workspace& workspace, const v1::SnapshotRequest& request) override {
    auto& remote = static_cast<RemoteWorkspace&>(workspace);
    SnapshotRecord record = RecordFor(request, FullKey(request.key()));
    ASSIGN_OR_RETURN(record.bytes, remote.Seal());
    ASSIGN_OR_RETURN(const Provisioned made,
                     ProvisionSnapshot(lifecycle_, janitor_, remote.sandbox_id()));
    ASSIGN_OR_RETURN(SnapshotStore::Hold stub,
                     snapshots_.Add(std::move(record), [&](const fs::path& files) {
                       made.claim->debt().set_cache_folder(files.parent_path().filename());
                       RETURN_IF_ERROR(made.claim->Save());
                       return WriteFile(files / kIdFile, made.state.id);
                     }));
    return std::make_shared<RemoteSnapshot>(std::move(stub), made.state.id);
  }

  absl::StatusOr<std::shared_ptr<const Snapshot>> Find(const v1::Placement&,
                                                       const std::string& key) override {
    SnapshotStore::Hold stub = snapshots_.Find(FullKey(key));
    const std::string id = stub ? ReadFile(stub->layers.front() / kIdFile).value_or("") : "";
    if (id.empty()) return nullptr;
    // Somebody may have deleted it there.
    const absl::StatusOr<RemoteState> state = lifecycle_.GetSnapshot(id);
    if (absl::IsNotFound(state.status())) return nullptr;
    RETURN_IF_ERROR(state.status());
    if (state->status != "completed") return nullptr;
    return std::make_shared<RemoteSnapshot>(std::move(stub), id);
  }

  absl::StatusOr<v1::PruneResponse> Prune(absl::Duration unused_for) override {
    ASSIGN_OR_RETURN(const int kept, janitor_.Prune(absl::Now() - unused_for));
    v1::PruneResponse pruned;
    pruned.set_kept_workspaces(kept);
    return pruned;
  }

 private:
  std::string FullKey(const std::string& key) const {
    return Digest().Add(key).Add(kTopic).Add(fingerprint_).Hex();
  }

  std::string NameStem(const v1::Placement& placement) const {
    if (!settings_.Flag(Setting::kTensorlakeUseNamedSandboxes)) return "";
    const std::string label =
        placement.label().empty() ? RandomHex(4) : placement.label().substr(0, 8);
    return absl::StrCat(settings_.Text(Setting::kTensorlakeSandboxNamePrefix), "-", label);
  }

  v1::Finding Diagnose() {
    if (const absl::Status probed = lifecycle_.Probe(); !probed.ok()) {
      const bool is_default = settings_.Text(Setting::kRunnerDefault) == "tensorlake";
      return MakeFinding(
          kTopic, is_default ? v1::Finding::LEVEL_PROBLEM : v1::Finding::LEVEL_WARNING,
          std::string(probed.message()), "Check TENSORLAKE_API_KEY and TENSORLAKE_API_URL.");
    }
    if (const int overdue = janitor_.Overdue(); overdue > 0) {
      return MakeFinding(
          kTopic, v1::Finding::LEVEL_WARNING,
          absl::StrCat(
              overdue,
              " of its sandboxes and snapshots could not be removed yet, and may be billed"),
          "`fixrunner gc` tries again now, and says why it fails.");
    }
    return MakeFinding(kTopic, v1::Finding::LEVEL_OK, "the service answers, and takes the key");
  }

  const Settings& settings_;
  WorkspaceRoot& root_;
  SnapshotStore& snapshots_;
  const KeyValues programs_;
  const std::string fingerprint_;
  const Lifecycle lifecycle_;
  Janitor janitor_;
};

absl::Status CheckRemoteRoot(const fs::path& root) {
  const auto refusal = [&](absl::string_view cause) {
    return absl::InvalidArgumentError(
        absl::StrCat("TENSORLAKE_REMOTE_ROOT is ", Quoted(root.native()), ", but ", cause));
  };
  if (absl::StartsWith(root.native(), "/tmp/")) return refusal("snapshots leave /tmp out");
  if (root.is_relative() || root.parent_path() == "/") {
    return refusal(
        "it must be an absolute path of two parts or more, since HOME is made beside it");
  }
  if (root.filename() == kHomeFolder || root.filename() == kScratchFolder) {
    return refusal("fixrunner needs that name for a folder of its own");
  }
  return absl::OkStatus();
}

}  // namespace
}  // namespace tensorlake

absl::StatusOr<std::unique_ptr<Backend>> OpenTensorlakeBackend(const Settings& settings,
                                                               WorkspaceRoot& root,
                                                               SnapshotStore& snapshots) {
  RETURN_IF_ERROR(tensorlake::CheckRemoteRoot(tensorlake::RemoteRootOf(settings)));
  ASSIGN_OR_RETURN(KeyValues programs, tensorlake::LoadGuestPrograms());
  // Another service would say that it has no such thing, which would pass for its removal.
  const absl::string_view url = absl::StripSuffix(settings.Text(Setting::kTensorlakeApiUrl), "/");
  const std::filesystem::path ledger =
      root.path() / "tensorlake" / Digest().Add(url).Hex().substr(0, 12);
  RETURN_IF_ERROR(MakePrivateFolder(ledger));
  return std::make_unique<tensorlake::TensorlakeBackend>(settings, root, snapshots,
                                                         std::move(programs), ledger);
}

v1::Finding TensorlakeIsOff() {
  return MakeFinding(tensorlake::kTopic, v1::Finding::LEVEL_OK,
                     "off; TENSORLAKE_API_KEY turns this runner on");
}

}  // namespace fixrunner::executor
