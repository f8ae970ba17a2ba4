#include "executor/files/areas.h"

#include <set>

#include "absl/cleanup/cleanup.h"
#include "common/status.h"
#include "executor/files/reader.h"
#include "executor/files/uploader.h"

namespace fixrunner::executor {

std::string Areas::FolderOf(v1::Area area) const {
  if (area == v1::AREA_HOME) return kHomeFolder;
  return area == v1::AREA_SCRATCH ? kScratchFolder : repo_;
}

absl::Status Areas::Upload(v1::Area area, const ChunkSource& source) {
  if (FolderOf(area) != repo_ || !baseline_) return Write(FolderOf(area), source);

  // Commands have run: what this upload names or displaces must not count as their doing.
  ASSIGN_OR_RETURN(const FileIndex before, FileIndex::Scan(layers_, repo_));
  std::set<std::string> paths;
  const absl::Status written = Write(repo_, [&]() -> absl::StatusOr<const FileChunks*> {
    ASSIGN_OR_RETURN(const FileChunks* chunks, source());
    if (chunks != nullptr) {
      for (const v1::FileChunk& chunk : *chunks) paths.insert(chunk.path());
    }
    return chunks;
  });
  ASSIGN_OR_RETURN(const FileIndex after, FileIndex::Scan(layers_, repo_));
  for (const v1::FileChange& change : after.ChangesSince(before)) paths.insert(change.path());
  for (const std::string& path : paths) baseline_->Adopt(path, after);
  return written;
}

absl::Status Areas::Write(const std::string& area, const ChunkSource& source) const {
  ASSIGN_OR_RETURN(const Folder all, Folder::Open(layers_));
  ASSIGN_OR_RETURN(Folder folder, all.MakeFolder(area));
  Uploader uploader(std::move(folder));
  const absl::Cleanup report = [&] { on_upload_(uploader.footprint()); };
  while (true) {
    ASSIGN_OR_RETURN(const FileChunks* chunks, source());
    if (chunks == nullptr) return uploader.Finish();
    for (const v1::FileChunk& chunk : *chunks) RETURN_IF_ERROR(uploader.Add(chunk));
  }
}

absl::Status Areas::Read(const v1::ReadRequest& request, FileChunker& out) const {
  ASSIGN_OR_RETURN(const Folder all, Folder::Open(layers_));
  ASSIGN_OR_RETURN(const Folder area, all.Enter(FolderOf(request.area())));
  return ReadFiles(area, request.path(), request.max_bytes(), out);
}

absl::StatusOr<std::vector<v1::FileChange>> Areas::ListChanges() const {
  if (!baseline_) return std::vector<v1::FileChange>();
  ASSIGN_OR_RETURN(const FileIndex now, FileIndex::Scan(layers_, repo_));
  return now.ChangesSince(*baseline_);
}

absl::Status Areas::PrepareForCommand() {
  ASSIGN_OR_RETURN(const Folder all, Folder::Open(layers_));
  for (const char* area : {repo_.c_str(), kHomeFolder, kScratchFolder}) {
    RETURN_IF_ERROR(all.MakeFolder(area).status());
  }
  if (!baseline_) {
    ASSIGN_OR_RETURN(baseline_, FileIndex::Scan(layers_, repo_));
  }
  baseline_->AwaitNextTick();
  return absl::OkStatus();
}

}  // namespace fixrunner::executor
