#include "executor/tensorlake/tensorlake_backend.h"

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "api/rules/finding.h"
#include "api/rules/image_name.h"
#include "common/ids.h"
#include "common/status.h"
#include "common/text.h"
#include "executor/files/areas.h"
#include "executor/tensorlake/remote_workspace.h"

namespace fixrunner::executor::tensorlake {
namespace {

namespace fs = std::filesystem;

constexpr char kTopic[] = "tensorlake";

// Empty for no snapshot.
absl::StatusOr<std::string> SnapshotIdOf(const SnapshotHold& stub) {
  if (stub == nullptr) return "";
  return ReadFile(stub->layers.front() / kSnapshotIdFile);
}

SnapshotScope ScopeOf(const Settings& settings, const KeyValues& programs) {
  Digest digest;
  for (const Setting setting :
       {Setting::kTensorlakeApiUrl, Setting::kTensorlakeDefaultImage, Setting::kTensorlakeDiskMb,
        Setting::kTensorlakeRemoteRoot, Setting::kInstallAllowedHosts}) {
    digest.Add(settings.Text(setting));
  }
  for (const auto& [name, content] : programs) digest.Add(content);
  return {v1::RUNNER_TENSORLAKE, kTopic, digest.Hex()};
}

class TensorlakeBackend final : public Backend {
 public:
  TensorlakeBackend(const Settings& settings, Storage storage, KeyValues programs,
                    const fs::path& records)
      : settings_(settings),
        programs_(std::move(programs)),
        lifecycle_(settings),
        tracker_(lifecycle_, records, storage.root.snapshots()),
        host_{settings, lifecycle_, tracker_, storage, ScopeOf(settings, programs_)} {}

  v1::RunnerDescription Describe(const v1::DescribeRequest&) override {
    v1::RunnerDescription runner;
    runner.set_isolation(v1::ISOLATION_MICROVM);
    *runner.mutable_sandbox() = DescribeSandboxes(settings_);
    return runner;
  }

  std::vector<v1::Finding> Diagnose() override { return {CheckService()}; }

  absl::StatusOr<ChosenToolchains> ChooseToolchains(const v1::ChooseToolchainsRequest& request,
                                                    const FetchObserver&,
                                                    const std::stop_token&) override {
    if (!request.image().empty()) return RefuseImage(request.image(), kImagesNeedLocalRunner);
    ChosenToolchains chosen;
    std::set<std::string> told;
    for (const v1::ToolchainNeed& need : request.needs()) {
      if (need.version().empty() || !told.insert(need.name()).second) continue;
      chosen.choice.add_warnings(absl::StrCat(need.origin(), " asks for ", need.name(), " ",
                                              need.version(),
                                              ", but on Tensorlake a run gets the image's."));
    }
    return chosen;
  }

  absl::StatusOr<std::unique_ptr<Workspace>> Create(const v1::Placement& placement,
                                                    SnapshotHold snapshot,
                                                    const std::stop_token& stop) override {
    ASSIGN_OR_RETURN(const std::string snapshot_id, SnapshotIdOf(snapshot));
    ASSIGN_OR_RETURN(Provisioned sandbox, ProvisionSandbox(lifecycle_, tracker_,
                                                           NameStem(placement), snapshot_id, stop));
    ASSIGN_OR_RETURN(SandboxProxy proxy,
                     SandboxProxy::For(lifecycle_.connection(), sandbox.state,
                                       settings_.Text(Setting::kTensorlakeApiUrl)));
    const KeyValues none;
    ASSIGN_OR_RETURN(auto guest, GuestClient::Start(std::move(proxy), snapshot ? none : programs_,
                                                    RemoteRootOf(settings_), stop));
    return std::make_unique<RemoteWorkspace>(host_, std::move(snapshot), std::move(sandbox),
                                             std::move(guest));
  }

  absl::StatusOr<SnapshotHold> Find(const v1::LeaseSnapshotRequest& request,
                                    const std::stop_token& stop) override {
    SnapshotHold stub = host_.storage.snapshots.Find(host_.scope, request.key());
    const std::string id = SnapshotIdOf(stub).value_or("");
    if (id.empty()) return nullptr;
    // Somebody may have deleted it there.
    const absl::StatusOr<RemoteState> state = lifecycle_.GetSnapshot(id, stop);
    if (absl::IsNotFound(state.status())) return nullptr;
    RETURN_IF_ERROR(state.status());
    return state->status == "completed" ? stub : nullptr;
  }

  absl::StatusOr<int> Prune(absl::Time cutoff) override { return tracker_.Prune(cutoff); }

 private:
  std::string NameStem(const v1::Placement& placement) const {
    if (!settings_.Flag(Setting::kTensorlakeUseNamedSandboxes)) return "";
    const std::string label =
        placement.label().empty() ? RandomHex(4) : placement.label().substr(0, 8);
    return absl::StrCat(settings_.Text(Setting::kTensorlakeSandboxNamePrefix), "-", label);
  }

  v1::Finding CheckService() {
    if (const absl::Status probed = lifecycle_.Probe(); !probed.ok()) {
      const bool is_default = settings_.Text(Setting::kRunnerDefault) == "tensorlake";
      return MakeFinding(
          kTopic, is_default ? v1::Finding::LEVEL_PROBLEM : v1::Finding::LEVEL_WARNING,
          std::string(probed.message()), "Check TENSORLAKE_API_KEY and TENSORLAKE_API_URL.");
    }
    if (const int overdue = tracker_.Overdue(); overdue > 0) {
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
  const KeyValues programs_;
  const Lifecycle lifecycle_;
  ResourceTracker tracker_;
  const RemoteHost host_;
};

absl::Status CheckRemoteRoot(const fs::path& root) {
  const auto refusal = [&](absl::string_view cause) {
    return Invalid("TENSORLAKE_REMOTE_ROOT is ", Quoted(root.native()), ", but ", cause);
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

absl::StatusOr<std::unique_ptr<Backend>> OpenBackend(const Settings& settings, Storage storage) {
  RETURN_IF_ERROR(CheckRemoteRoot(RemoteRootOf(settings)));
  ASSIGN_OR_RETURN(KeyValues programs, LoadGuestPrograms());
  // Another service would say that it has no such thing, which would pass for its removal.
  const absl::string_view url = absl::StripSuffix(settings.Text(Setting::kTensorlakeApiUrl), "/");
  const fs::path records =
      storage.root.path() / "tensorlake" / Digest().Add(url).Hex().substr(0, 12);
  RETURN_IF_ERROR(MakePrivateFolder(records));
  return std::make_unique<TensorlakeBackend>(settings, storage, std::move(programs), records);
}

}  // namespace fixrunner::executor::tensorlake
