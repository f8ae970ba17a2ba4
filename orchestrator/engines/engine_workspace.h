#pragma once

#include <set>
#include <string>

#include "orchestrator/engines/engine.h"
#include "orchestrator/engines/secrets.h"

namespace fixrunner::orchestrator {

// An engine's own fork. It is never graded: only the files that the engine changed leave it.
class EngineWorkspace {
 public:
  // The fork has the earlier change in it, and no env file. The arguments must outlive it.
  static absl::StatusOr<EngineWorkspace> Open(const EngineContext& context, const Secrets& secrets);

  Workspace& workspace() { return workspace_; }

  absl::Status Write(const Change& files);
  // All that has changed, less what is ignored or generated. It has no summary unless it is
  // rejected.
  absl::StatusOr<Proposal> Harvest();

 private:
  EngineWorkspace(const EngineContext& context, const Secrets& secrets, Workspace workspace)
      : context_(context), secrets_(secrets), workspace_(std::move(workspace)) {}

  absl::StatusOr<std::vector<v1::FileChange>> ListOwnChanges();
  absl::StatusOr<std::optional<File>> ReadState(const std::string& path, int64_t max_bytes);
  void LeaveOutUnsafe(Proposal& proposal) const;

  const EngineContext& context_;
  const Secrets& secrets_;
  Workspace workspace_;
  // The executor does not count uploads as changes.
  std::set<std::string> written_;
};

}  // namespace fixrunner::orchestrator
