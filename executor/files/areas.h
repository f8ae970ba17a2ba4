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

// The three areas of a workspace, side by side in its layers, and what commands did to the
// repository. Upload, Read and ListChanges are as executor.proto has them.
class Areas {
 public:
  // The layers must outlive it. `on_upload` gets the footprint of each upload.
  Areas(const Layers& layers, std::string repo_folder, std::function<void(int64_t)> on_upload)
      : layers_(layers), repo_(std::move(repo_folder)), on_upload_(std::move(on_upload)) {}

  absl::Status Upload(v1::Area area, const ChunkSource& source);
  absl::Status Read(const v1::ReadRequest& request, FileChunker& out) const;
  absl::StatusOr<std::vector<v1::FileChange>> ListChanges() const;
  // Call it before each command.
  absl::Status PrepareForCommand();

 private:
  std::string FolderOf(v1::Area area) const;
  absl::Status Write(const std::string& area, const ChunkSource& source) const;

  const Layers& layers_;
  const std::string repo_;
  const std::function<void(int64_t)> on_upload_;
  // The snapshot plus the uploads. Taken before the first command.
  std::optional<FileIndex> baseline_;
};

}  // namespace fixrunner::executor
