#include "executor/make_backend.h"

#include "common/status.h"
#include "executor/local/local_backend.h"
#include "executor/tensorlake/tensorlake_backend.h"

namespace fixrunner::executor {
namespace {

// Passes each call on to the backend of the runner that it is for.
class Router final : public Backend {
 public:
  Router(std::unique_ptr<Backend> local, std::unique_ptr<Backend> remote, bool remote_by_default)
      : local_(std::move(local)),
        remote_(std::move(remote)),
        remote_by_default_(remote_by_default) {}

  v1::DescribeResponse Describe(const v1::DescribeRequest& request) override {
    v1::DescribeResponse response = local_->Describe(request);
    if (remote_ != nullptr) {
      response.MergeFrom(remote_->Describe(request));
    } else {
      v1::RunnerDescription& runner = *response.add_unconfigured_runners();
      runner.set_runner(v1::RUNNER_TENSORLAKE);
      runner.set_refusal(
          "The Tensorlake runner is not configured: the executor needs TENSORLAKE_API_KEY");
      if (request.diagnose()) *response.add_findings() = TensorlakeIsOff();
    }
    return response;
  }

  absl::StatusOr<std::unique_ptr<Workspace>> Create(
      const v1::Placement& placement, std::shared_ptr<const Snapshot> snapshot) override {
    Backend& backend = For(placement);
    const bool is_local = dynamic_cast<const LocalSnapshot*>(snapshot.get()) != nullptr;
    if (snapshot != nullptr && is_local != (&backend == local_.get())) {
      return absl::FailedPreconditionError("the snapshot was made on another runner");
    }
    return backend.Create(placement, std::move(snapshot));
  }

  absl::StatusOr<std::shared_ptr<const Snapshot>> Freeze(
      Workspace& workspace, const v1::SnapshotRequest& request) override {
    return (workspace.Describe().has_sandbox() ? remote_ : local_)->Freeze(workspace, request);
  }

  absl::StatusOr<std::shared_ptr<const Snapshot>> Find(const v1::Placement& placement,
                                                       const std::string& key) override {
    return For(placement).Find(placement, key);
  }

  absl::StatusOr<v1::PruneResponse> Prune(absl::Duration unused_for) override {
    // The cache is shared, so this drops remote snapshots from it too.
    ASSIGN_OR_RETURN(v1::PruneResponse pruned, local_->Prune(unused_for));
    if (remote_ == nullptr) return pruned;
    ASSIGN_OR_RETURN(const v1::PruneResponse more, remote_->Prune(unused_for));
    pruned.set_kept_workspaces(pruned.kept_workspaces() + more.kept_workspaces());
    return pruned;
  }

 private:
  // The local backend refuses a runner that is not its own.
  Backend& For(const v1::Placement& placement) const {
    const bool remote = placement.runner() == v1::RUNNER_UNSPECIFIED
                            ? remote_by_default_
                            : placement.runner() == v1::RUNNER_TENSORLAKE;
    return remote && remote_ != nullptr ? *remote_ : *local_;
  }

  const std::unique_ptr<Backend> local_;
  // Null without a key. It uses the local one's storage, and so goes first.
  const std::unique_ptr<Backend> remote_;
  const bool remote_by_default_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Backend>> MakeBackend(const Settings& settings) {
  const bool has_key = !settings.Text(Setting::kTensorlakeApiKey).empty();
  const bool remote_by_default = settings.Text(Setting::kRunnerDefault) == "tensorlake";
  if (remote_by_default && !has_key) {
    return absl::InvalidArgumentError("RUNNER_DEFAULT=tensorlake needs TENSORLAKE_API_KEY");
  }
  ASSIGN_OR_RETURN(LocalRunner local, OpenLocalBackend(settings));
  std::unique_ptr<Backend> remote;
  if (has_key) {
    ASSIGN_OR_RETURN(remote, OpenTensorlakeBackend(settings, local.root, local.snapshots));
  }
  return std::make_unique<Router>(std::move(local.backend), std::move(remote), remote_by_default);
}

}  // namespace fixrunner::executor
