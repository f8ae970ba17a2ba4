#pragma once

#include <filesystem>
#include <memory>
#include <string>

#include "executor/backend/backend.h"
#include "executor/local/files/areas.h"
#include "executor/local/local_host.h"
#include "executor/local/process/disk_watch.h"
#include "executor/local/snapshot_store.h"

namespace fixrunner::executor {

// A folder under live/. Its top layer has the three areas side by side, so that one mount shows
// them all and files can be linked between them. A copy has no other layer.
class LocalWorkspace final : public Workspace {
 public:
  // An empty one if `snapshot` is null.
  static absl::StatusOr<std::unique_ptr<LocalWorkspace>> Create(const LocalHost& host,
                                                                SnapshotStore::Hold snapshot);
  LocalWorkspace(const LocalWorkspace&) = delete;
  LocalWorkspace& operator=(const LocalWorkspace&) = delete;
  ~LocalWorkspace() override;

  v1::CreateWorkspaceResponse Describe() const override;
  absl::Status Upload(v1::Area area, const ChunkSource& source) override;
  absl::StatusOr<v1::Exit> Execute(const v1::ExecuteRequest& request,
                                   const CommandObserver& observer) override;
  absl::Status Read(const v1::ReadRequest& request, FileChunker& out) override;
  absl::StatusOr<std::vector<v1::FileChange>> ListChanges() override;
  absl::StatusOr<std::string> Keep() override;
  absl::StatusOr<std::unique_ptr<Resident>> StartResident(const ResidentCommand& command) override;

  // Moves the top layer into the store. It must be the last call.
  absl::StatusOr<SnapshotStore::Hold> FreezeInto(SnapshotStore& store, SnapshotRecord record);

 private:
  LocalWorkspace(const LocalHost& host, std::filesystem::path folder);

  absl::Status Fill(SnapshotStore::Hold snapshot);
  absl::Status WriteHomeFiles();
  absl::Status ClearLastCommand();
  absl::Status RenewTopLayer();
  absl::Status MoveAreas(std::initializer_list<const char*> areas,
                         const std::filesystem::path& target) const;
  // Where commands see the areas.
  std::filesystem::path VisibleRoot() const;
  // Holds the temporary files of the command with that number.
  std::filesystem::path PrivateFolder(int command) const;

  const LocalHost host_;
  const std::filesystem::path folder_;
  Layers layers_;
  // The snapshot whose layers lie under ours.
  SnapshotStore::Hold base_;
  DiskWatch disk_;
  Areas areas_;
  int commands_ = 0;
};

}  // namespace fixrunner::executor
