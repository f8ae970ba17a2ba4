#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "executor/backend/backend.h"
#include "executor/files/file_index.h"

namespace fixrunner::executor {

inline constexpr char kHomeFolder[] = "home";
inline constexpr char kScratchFolder[] = "scratch";

// Where the areas lie in a workspace's layers.
struct AreaFolders {
  std::string repo;
  std::string home = kHomeFolder;
  std::string scratch = kScratchFolder;
  // Those of the workspace's image, if it has one.
  Layers image;
  // As in Placement. `repo` may then be empty.
  bool whole_image = false;
};

// The areas of a workspace, and what commands did to the
// repository. Upload, Read and ListChanges are as executor.proto has them.
class Areas {
 public:
  // The layers must outlive it. `on_upload` gets the footprint of each upload.
  Areas(const Layers& layers, AreaFolders folders, std::function<void(int64_t)> on_upload)
      : layers_(layers), folders_(std::move(folders)), on_upload_(std::move(on_upload)) {}

  const AreaFolders& folders() const { return folders_; }

  absl::Status Upload(v1::Area area, const ChunkSource& source);
  absl::Status Read(const v1::ReadRequest& request, FileChunker& out) const;
  absl::StatusOr<std::vector<v1::FileChange>> ListChanges() const;
  // Call it before each command.
  absl::Status PrepareForCommand();

 private:
  absl::StatusOr<std::string> FolderOf(v1::Area area) const;
  absl::StatusOr<Folder> Make(const std::string& area) const;
  absl::Status Write(const std::string& area, const ChunkSource& source) const;

  const Layers& layers_;
  const AreaFolders folders_;
  const std::function<void(int64_t)> on_upload_;
  // The snapshot plus the uploads. Taken before the first command.
  std::optional<FileIndex> baseline_;
};

}  // namespace fixrunner::executor
