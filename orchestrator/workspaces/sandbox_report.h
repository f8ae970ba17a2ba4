#pragma once

#include <functional>
#include <mutex>

#include "fixrunner/v1/workspace.pb.h"

namespace fixrunner::orchestrator {

// What a run tells of the remote sandboxes behind its workspaces: it names one, and gives the worst
// cleanup of all. It says nothing of workspaces that have none. Safe to use from any thread.
class SandboxReport {
 public:
  using Publish = std::function<void(const v1::Sandbox&)>;

  explicit SandboxReport(Publish publish) : publish_(std::move(publish)) {}
  // Publishes the cleanup, which is known only now.
  ~SandboxReport();

  void Name(const v1::Sandbox& sandbox);
  // Names it unless one is named already.
  void Offer(const v1::Sandbox& sandbox);
  void AddCleanup(v1::Sandbox::Cleanup cleanup);

 private:
  const Publish publish_;
  std::mutex mutex_;
  v1::Sandbox named_;                                              // Guarded by mutex_.
  v1::Sandbox::Cleanup worst_ = v1::Sandbox::CLEANUP_UNSPECIFIED;  // Guarded by mutex_.
};

}  // namespace fixrunner::orchestrator
