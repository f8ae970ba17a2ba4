#include "executor/local/local_backend.h"

#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <future>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "common/ids.h"
#include "common/status.h"
#include "executor/local/files/untrusted.h"
#include "executor/local/findings.h"
#include "executor/local/local_workspace.h"
#include "executor/local/process/launcher_process.h"

namespace fixrunner::executor {
namespace {

class LocalBackend final : public Backend {
 public:
  LocalBackend(const Settings& settings, std::unique_ptr<WorkspaceRoot> root, absl::Status devices)
      : settings_(settings),
        devices_(std::move(devices)),
        machine_(settings, CurrentEnvironment()),
        root_(std::move(root)),
        snapshots_(*root_, settings.Number(Setting::kSnapshotCacheMb) * kMebibyte),
        abilities_(std::async(std::launch::async, [this] {
          return ProbeAbilities(settings_, machine_, *root_, [this] { return stopping_.load(); });
        })) {}

  ~LocalBackend() override {
    stopping_ = true;
    abilities_.wait();
  }

  WorkspaceRoot& root() { return *root_; }
  SnapshotStore& snapshots() { return snapshots_; }

  v1::DescribeResponse Describe(const v1::DescribeRequest& request) override {
    const LocalHost host = Host();
    v1::DescribeResponse response;
    v1::RunnerDescription& runner = *response.add_runners();
    runner.set_runner(v1::RUNNER_LOCAL);
    runner.set_refusal(RefusalOf(host.abilities, settings_));
    if (runner.refusal().empty()) {
      runner.set_isolation(host.sandboxed() ? v1::ISOLATION_SANDBOX : v1::ISOLATION_NONE);
    }
    for (const std::string& program : request.programs()) {
      if (!machine_.Finds(program, host.sandboxed())) runner.add_missing_programs(program);
    }
    if (request.diagnose()) {
      for (const auto& findings : {DescribeAbilities(host.abilities, settings_, devices_),
                                   {DescribeDisk(root_->path(), snapshots_.Bytes(), settings_)},
                                   machine_.Diagnose()}) {
        response.mutable_findings()->Add(findings.begin(), findings.end());
      }
    }
    return response;
  }

  absl::StatusOr<std::unique_ptr<Workspace>> Create(
      const v1::Placement& placement, std::shared_ptr<const Snapshot> snapshot) override {
    RETURN_IF_ERROR(CheckPlacement(placement));
    return LocalWorkspace::Create(Host(), std::static_pointer_cast<const LocalSnapshot>(snapshot));
  }

  absl::StatusOr<std::shared_ptr<const Snapshot>> Freeze(
      Workspace& workspace, const v1::SnapshotRequest& request) override {
    return static_cast<LocalWorkspace&>(workspace).FreezeInto(
        snapshots_, RecordFor(request, FullKey(request.key())));
  }

  absl::StatusOr<std::shared_ptr<const Snapshot>> Find(const v1::Placement& placement,
                                                       const std::string& key) override {
    RETURN_IF_ERROR(CheckPlacement(placement));
    return snapshots_.Find(FullKey(key));
  }

  absl::StatusOr<v1::PruneResponse> Prune(absl::Duration unused_for) override {
    const absl::Time cutoff = absl::Now() - unused_for;
    v1::PruneResponse pruned = snapshots_.Prune(cutoff);
    for (const std::filesystem::path& folder : ContentOf(root_->kept())) {
      struct stat info;
      if (lstat(folder.c_str(), &info) != 0 || absl::TimeFromTimespec(info.st_mtim) > cutoff) {
        continue;
      }
      pruned.set_kept_workspaces(pruned.kept_workspaces() + 1);
      pruned.set_bytes(pruned.bytes() + MeasureFolder(folder, LockedFolders::kUnlock).value_or(0));
      root_->Discard(folder);
    }
    root_->AwaitRemovals();
    return pruned;
  }

 private:
  // Waits for the probe, which start-up does not.
  LocalHost Host() const { return {settings_, machine_, abilities_.get(), *root_}; }

  absl::Status CheckPlacement(const v1::Placement& placement) const {
    if (placement.runner() != v1::RUNNER_UNSPECIFIED && placement.runner() != v1::RUNNER_LOCAL) {
      return absl::FailedPreconditionError("this executor has only the runner `local`");
    }
    const LocalHost host = Host();
    const std::string refusal = RefusalOf(host.abilities, settings_);
    if (refusal.empty() || (placement.trusted() && !host.sandboxed())) return absl::OkStatus();
    return absl::FailedPreconditionError(refusal);
  }

  // What plain spawn made holds paths under this root, which are of no use under another.
  std::string FullKey(const std::string& key) const {
    const std::string isolation = Host().sandboxed() ? "sandbox" : root_->path().native();
    return Digest().Add(key).Add(isolation).Add(machine_.Fingerprint()).Hex();
  }

  const Settings& settings_;
  const absl::Status devices_;
  const Machine machine_;
  const std::unique_ptr<WorkspaceRoot> root_;
  SnapshotStore snapshots_;
  std::atomic<bool> stopping_ = false;
  const std::shared_future<Abilities> abilities_;
};

// Walking a deep workspace holds a descriptor for each level of each layer.
void RaiseDescriptorLimit() {
  constexpr rlim_t kEnough = 65536;
  rlimit limit;
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = std::clamp(kEnough, limit.rlim_cur, limit.rlim_max);
  setrlimit(RLIMIT_NOFILE, &limit);
}

}  // namespace

absl::StatusOr<LocalRunner> OpenLocalBackend(const Settings& settings) {
  const bool wants_sandbox = settings.Text(Setting::kLocalIsolation) != "none";
  if (!wants_sandbox && settings.Text(Setting::kLocalForks) == "overlay") {
    return absl::InvalidArgumentError(
        "LOCAL_FORKS=overlay needs a sandbox, but LOCAL_ISOLATION is none");
  }
  if (access(LauncherPath().c_str(), X_OK) != 0) {
    return absl::FailedPreconditionError(
        absl::StrCat("a part of the executor is missing: ", LauncherPath().native()));
  }
  // Commands see the same modes whoever starts the executor. The folders above theirs are private.
  umask(022);
  RaiseDescriptorLimit();
  absl::Status devices = wants_sandbox ? ProtectDevicesFromRoot() : absl::OkStatus();
  ASSIGN_OR_RETURN(auto root, WorkspaceRoot::Open(settings.Path(Setting::kWorkspaceRoot)));
  auto backend = std::make_unique<LocalBackend>(settings, std::move(root), std::move(devices));
  LocalBackend& local = *backend;
  return LocalRunner{std::move(backend), local.root(), local.snapshots()};
}

}  // namespace fixrunner::executor
