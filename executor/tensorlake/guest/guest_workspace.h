#pragma once

#include <filesystem>
#include <optional>

#include "executor/files/areas.h"
#include "executor/process/command.h"
#include "executor/tensorlake/guest/call.h"

namespace fixrunner::executor::guest {

// The workspace in a sandbox. It handles files and commands with the same code as the local runner,
// so the two cannot drift apart. The other areas lie beside the repository.
class GuestWorkspace {
 public:
  explicit GuestWorkspace(const std::filesystem::path& repo);
  GuestWorkspace(const GuestWorkspace&) = delete;
  GuestWorkspace& operator=(const GuestWorkspace&) = delete;

  // Does what the call asks, and leaves it to the caller to finish it.
  absl::Status Serve(Call& call);

 private:
  absl::Status Upload(v1::GuestRequest& request, Call& call);
  absl::Status Execute(const v1::GuestRequest& request, Call& call);
  absl::Status Read(const v1::ReadRequest& request, bool with_links, Call& call) const;
  absl::Status ListChanges(Call& call) const;
  absl::Status Seal(Call& call) const;

  absl::Status PrepareForCommand(int64_t disk_limit_mb);
  KeyValues EnvironmentOf(const v1::ExecuteRequest& request) const;
  absl::Status AddLinks(FileChunker& out) const;

  const std::filesystem::path repo_;
  const std::filesystem::path base_ = repo_.parent_path();
  const Layers layers_ = {base_};
  Areas areas_;
  // Set from the first command on.
  std::optional<DiskWatch> disk_;
};

}  // namespace fixrunner::executor::guest
