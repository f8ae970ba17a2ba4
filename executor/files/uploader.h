#pragma once

#include <cstdint>
#include <ctime>
#include <filesystem>
#include <set>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "executor/files/folder.h"
#include "fixrunner/v1/workspace.pb.h"

namespace fixrunner::executor {

// Applies the chunks of one Upload, whose paths have been checked, to an area.
class Uploader {
 public:
  // `area` came from Folder::MakeFolder. A file that is the same as in `original`, an image's
  // folder, gets the time that it has there, so that what the image built from it stays fresh.
  explicit Uploader(Folder area, Folder original = {});

  absl::Status Add(const v1::FileChunk& chunk);
  // Call it after the last chunk.
  absl::Status Finish();

  // Of the files and folders that were written.
  int64_t footprint() const { return footprint_; }

 private:
  absl::Status Begin(const v1::FileChunk& chunk);
  absl::Status CreateFile(bool executable);
  absl::Status Append(const std::string& data);
  absl::Status End();
  absl::StatusOr<timespec> TimeOfUpload() const;
  absl::Status CreateLink();
  absl::Status Delete(const std::filesystem::path& path);
  absl::Status Remove(const std::filesystem::path& path);
  absl::StatusOr<const Folder*> MakeParents(const std::filesystem::path& path);

  const Folder original_;
  // The area and the parents of the last path, with their names: neighbours share them.
  std::vector<std::pair<std::string, Folder>> open_folders_;
  // Parents of deleted paths, children first. Looking at each once keeps mass deletions linear.
  std::set<std::string, std::greater<>> maybe_empty_;
  int64_t footprint_ = 0;

  // The file that chunks are continuing.
  std::filesystem::path path_;
  v1::FileKind kind_ = v1::FILE_KIND_UNSPECIFIED;
  UniqueFd file_;
  int64_t size_ = 0;
  std::string link_target_;
  time_t replaced_mtime_ = 0;
};

}  // namespace fixrunner::executor
