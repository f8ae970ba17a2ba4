#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"
#include "api/rules/file_chunks.h"
#include "fixrunner/v1/executor.pb.h"

// A place where commands run. executor.proto has the contract of each call; the service around a
// backend sees to tokens, leases, streams and the checks that hold for every backend.

namespace fixrunner::executor {

// The next batch of an upload, valid until the next call. Null at the end.
using ChunkSource = std::function<absl::StatusOr<const FileChunks*>()>;

// Whoever waits for a command.
struct CommandObserver {
  // May block. False: nobody listens any more.
  std::function<bool(v1::Stream, absl::string_view)> output;
  // Asked many times a second.
  std::function<bool()> cancelled;
};

// A program of the executor's own that stays running. It has no network.
struct ResidentCommand {
  std::vector<std::string> argv;
  // It may read this folder of the machine, at the same path.
  std::filesystem::path folder;
  int64_t memory_mb = 0;
  // It gets a copy of this descriptor as its standard input.
  int input = -1;
};

// Destroying it ends all its processes.
class Resident {
 public:
  virtual ~Resident() = default;
  // Once it has ended by itself: how, with what it wrote to stderr.
  virtual v1::Exit AwaitEnd() = 0;
};

// Serves one call at a time. Destroying it removes it, and is quick however large it is.
class Workspace {
 public:
  virtual ~Workspace() = default;

  // All but the lease.
  virtual v1::CreateWorkspaceResponse Describe() const = 0;
  virtual absl::Status Upload(v1::Area area, const ChunkSource& source) = 0;
  // Returns once every process of the command is gone. CANCELLED: the observer gave up.
  virtual absl::StatusOr<v1::Exit> Execute(const v1::ExecuteRequest& request,
                                           const CommandObserver& observer) = 0;
  // `max_bytes` is positive.
  virtual absl::Status Read(const v1::ReadRequest& request, FileChunker& out) = 0;
  // In path order.
  virtual absl::StatusOr<std::vector<v1::FileChange>> ListChanges() = 0;
  // Saves the repository's folder until Prune, and gives its path if that is on this machine. Only
  // TearDown may follow.
  virtual absl::StatusOr<std::string> Keep() = 0;
  // Ends the remote machine behind it, if any, now and not in the background, and tells how that
  // went. It must be the last call.
  virtual v1::Sandbox::Cleanup TearDown() { return v1::Sandbox::CLEANUP_UNSPECIFIED; }
  // It must be the last call, and the workspace must outlive the result.
  virtual absl::StatusOr<std::unique_ptr<Resident>> StartResident(const ResidentCommand&) {
    return absl::UnimplementedError("only the local runner can hold a descriptor open");
  }
};

// A hold on a snapshot, which is not evicted while one exists.
class Snapshot {
 public:
  virtual ~Snapshot() = default;
  virtual const std::string& note() const = 0;
};

// Safe to call from any thread. It takes only workspaces and snapshots of its own making, and must
// outlive them.
class Backend {
 public:
  virtual ~Backend() = default;

  // All but the settings.
  virtual v1::DescribeResponse Describe(const v1::DescribeRequest& request) = 0;
  // An empty workspace if `snapshot` is null.
  virtual absl::StatusOr<std::unique_ptr<Workspace>> Create(
      const v1::Placement& placement, std::shared_ptr<const Snapshot> snapshot) = 0;
  // The workspace is of no more use afterwards.
  virtual absl::StatusOr<std::shared_ptr<const Snapshot>> Freeze(
      Workspace& workspace, const v1::SnapshotRequest& request) = 0;
  // Null on a miss.
  virtual absl::StatusOr<std::shared_ptr<const Snapshot>> Find(const v1::Placement& placement,
                                                               const std::string& key) = 0;
  virtual absl::StatusOr<v1::PruneResponse> Prune(absl::Duration unused_for) = 0;
};

}  // namespace fixrunner::executor
