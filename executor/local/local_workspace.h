#pragma once

#include <filesystem>
#include <memory>
#include <string>

#include "executor/backend/backend.h"
#include "executor/files/areas.h"
#include "executor/local/execution.h"
#include "executor/process/disk_watch.h"

namespace fixrunner::executor {

// A folder under live/. Its top layer has the three areas side by side, so that one mount shows
// them all and files can be linked between them. A copy has no other layer. With an image the
// layers are a whole root, whose lowest is the image, and the areas lie where that wants them.
class LocalWorkspace final : public Workspace {
 public:
  // An empty one if `snapshot` is null.
  static absl::StatusOr<std::unique_ptr<LocalWorkspace>> Create(const LocalHost& host,
                                                                SnapshotHold snapshot);
  LocalWorkspace(const LocalWorkspace&) = delete;
  LocalWorkspace& operator=(const LocalWorkspace&) = delete;
  ~LocalWorkspace() override;

  v1::CreateWorkspaceResponse Describe() const override;
  absl::Status Upload(v1::Area area, const ChunkSource& source) override {
    return areas_.Upload(area, source);
  }
  absl::StatusOr<v1::Exit> Execute(const v1::ExecuteRequest& request,
                                   const CommandObserver& observer) override;
  absl::Status ShowAgent(SnapshotHold snapshot, const v1::NamedAgentGrants& grants) override;
  absl::Status Read(const v1::ReadRequest& request, FileChunker& out) override;
  absl::StatusOr<std::vector<v1::FileChange>> ListChanges() override {
    return areas_.ListChanges();
  }
  // Moves the top layer into the store.
  absl::StatusOr<SnapshotHold> Freeze(const v1::SnapshotRequest& request) override;
  absl::StatusOr<std::string> Keep() override;
  absl::StatusOr<std::unique_ptr<BackgroundProcess>> StartBackground(
      const BackgroundCommand& command) override;

 private:
  LocalWorkspace(const LocalHost& host, std::filesystem::path folder);

  absl::Status Fill(SnapshotHold snapshot);
  absl::Status LayOver(SnapshotHold snapshot);
  // Hides the image's own repository and what that tracks.
  absl::Status MakeRoomInImage();
  // `home` is relative to the layers.
  absl::Status WriteHomeFiles(const std::filesystem::path& home);
  // The same, with its image's user replaced.
  absl::StatusOr<LocalHost> HostOfUser(const std::string& user);
  absl::Status UploadOnce(v1::Area area, const FileChunks& chunks);
  absl::StatusOr<ExecutionSite> NextSite(const std::filesystem::path& repo);
  absl::Status ClearLastCommand();
  absl::Status RenewTopLayer();
  absl::Status MoveAreas(std::initializer_list<const char*> areas,
                         const std::filesystem::path& target) const;
  absl::Status MoveRoot(const std::filesystem::path& target) const;
  // Where commands see the layers.
  std::filesystem::path VisibleRoot() const;
  // Holds the temporary files of the command with that number.
  std::filesystem::path PrivateFolder(int command) const;

  const LocalHost host_;
  const std::filesystem::path folder_;
  Layers layers_;
  // The snapshot whose layers lie under ours.
  SnapshotHold base_;
  DiskWatch disk_;
  Areas areas_;
  int commands_ = 0;
  // From ShowAgent: the agent and its toolchains.
  ActiveToolchains agent_;
};

}  // namespace fixrunner::executor
