#include "executor/files/areas.h"

#include <set>

#include "absl/cleanup/cleanup.h"
#include "common/status.h"
#include "executor/files/reader.h"
#include "executor/files/uploader.h"

namespace fixrunner::executor {

absl::StatusOr<std::string> Areas::FolderOf(v1::Area area) const {
  if (area == v1::AREA_ROOT && !folders_.whole_image) return Invalid("AREA_ROOT needs whole_image");
  if (area == v1::AREA_ROOT) return "";
  if (area == v1::AREA_HOME) return folders_.home;
  return area == v1::AREA_SCRATCH ? folders_.scratch : folders_.repo;
}

absl::StatusOr<Folder> Areas::Make(const std::string& area) const {
  ASSIGN_OR_RETURN(Folder all, Folder::Open(layers_));
  if (area.empty()) return all;
  return all.MakePath(area);
}

absl::Status Areas::Upload(v1::Area area, const ChunkSource& source) {
  ASSIGN_OR_RETURN(const std::string folder, FolderOf(area));
  if (folder != folders_.repo || !baseline_) return Write(folder, source);

  // Commands have run: what this upload names or displaces must not count as their doing.
  ASSIGN_OR_RETURN(const FileIndex before, FileIndex::Scan(layers_, folders_.repo));
  std::set<std::string> paths;
  const absl::Status written = Write(folders_.repo, [&]() -> absl::StatusOr<const FileChunks*> {
    ASSIGN_OR_RETURN(const FileChunks* chunks, source());
    if (chunks != nullptr) {
      for (const v1::FileChunk& chunk : *chunks) paths.insert(chunk.path());
    }
    return chunks;
  });
  ASSIGN_OR_RETURN(const FileIndex after, FileIndex::Scan(layers_, folders_.repo));
  for (const v1::FileChange& change : after.ChangesSince(before)) paths.insert(change.path());
  for (const std::string& path : paths) baseline_->Adopt(path, after);
  return written;
}

absl::Status Areas::Write(const std::string& area, const ChunkSource& source) const {
  ASSIGN_OR_RETURN(Folder folder, Make(area));
  ASSIGN_OR_RETURN(const Folder image, Folder::Open(folders_.image));
  ASSIGN_OR_RETURN(Folder original, image.EnterPath(area));
  Uploader uploader(std::move(folder), std::move(original));
  const absl::Cleanup report = [&] { on_upload_(uploader.footprint()); };
  while (true) {
    ASSIGN_OR_RETURN(const FileChunks* chunks, source());
    if (chunks == nullptr) return uploader.Finish();
    for (const v1::FileChunk& chunk : *chunks) RETURN_IF_ERROR(uploader.Add(chunk));
  }
}

absl::Status Areas::Read(const v1::ReadRequest& request, FileChunker& out) const {
  ASSIGN_OR_RETURN(const Folder all, Folder::Open(layers_));
  ASSIGN_OR_RETURN(const std::string folder, FolderOf(request.area()));
  ASSIGN_OR_RETURN(const Folder area, all.EnterPath(folder));
  return ReadFiles(area, request.path(), request.max_bytes(), out);
}

absl::StatusOr<std::vector<v1::FileChange>> Areas::ListChanges() const {
  if (!baseline_) return std::vector<v1::FileChange>();
  ASSIGN_OR_RETURN(const FileIndex now, FileIndex::Scan(layers_, folders_.repo));
  return now.ChangesSince(*baseline_);
}

absl::Status Areas::PrepareForCommand() {
  for (const std::string& area : {folders_.repo, folders_.home, folders_.scratch}) {
    RETURN_IF_ERROR(Make(area).status());
  }
  if (folders_.whole_image) return absl::OkStatus();
  if (!baseline_) {
    ASSIGN_OR_RETURN(baseline_, FileIndex::Scan(layers_, folders_.repo));
  }
  baseline_->AwaitNextTick();
  return absl::OkStatus();
}

}  // namespace fixrunner::executor
