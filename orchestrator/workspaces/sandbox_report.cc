#include "orchestrator/workspaces/sandbox_report.h"

#include <algorithm>

namespace fixrunner::orchestrator {

SandboxReport::~SandboxReport() {
  if (named_.id().empty()) return;
  named_.set_cleanup(worst_);
  publish_(named_);
}

void SandboxReport::Name(const v1::Sandbox& sandbox) {
  const std::lock_guard lock(mutex_);
  if (!sandbox.id().empty()) publish_(named_ = sandbox);
}

void SandboxReport::Offer(const v1::Sandbox& sandbox) {
  const std::lock_guard lock(mutex_);
  if (!sandbox.id().empty() && named_.id().empty()) publish_(named_ = sandbox);
}

void SandboxReport::AddCleanup(v1::Sandbox::Cleanup cleanup) {
  const std::lock_guard lock(mutex_);
  worst_ = std::max(worst_, cleanup);  // The values go from best to worst.
}

}  // namespace fixrunner::orchestrator
