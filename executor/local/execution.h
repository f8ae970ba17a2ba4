#pragma once

#include <filesystem>
#include <functional>

#include "executor/backend/backend.h"
#include "executor/files/folder.h"
#include "executor/local/local_host.h"
#include "executor/process/disk_watch.h"

namespace fixrunner::executor {

// A workspace, as one command needs it.
struct ExecutionSite {
  // As the command sees them.
  std::filesystem::path repo;
  std::filesystem::path home;
  const Layers& layers;
  // Empty, and gone after the command.
  std::filesystem::path private_folder;
  DiskWatch& disk;
  // As in Command.
  std::function<absl::Status()> prepare;
  // What shows a named agent. Its search path is not used, so that PATH stays the project's.
  ToolchainAdditions agent;
};

// Gives the command its environment, sandbox, cgroup and proxy, as far as they apply, and runs it.
absl::StatusOr<v1::Exit> ExecuteAt(const LocalHost& host, const ExecutionSite& site,
                                   const v1::ExecuteRequest& request,
                                   const CommandObserver& observer);

// The same, but for the proxy, and it does not wait.
absl::StatusOr<std::unique_ptr<BackgroundProcess>> StartBackgroundAt(
    const LocalHost& host, const ExecutionSite& site, const BackgroundCommand& background);

}  // namespace fixrunner::executor
