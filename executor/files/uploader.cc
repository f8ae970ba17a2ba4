#include "executor/files/uploader.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <climits>

#include "absl/strings/str_cat.h"
#include "common/status.h"
#include "common/text.h"
#include "executor/files/untrusted.h"

namespace fixrunner::executor {
namespace {

// Build tools must see an upload as newer than what they cached. Python compares whole seconds, so
// a file that replaces one of this very second is dated to the next.
timespec FreshMtime(time_t replaced) {
  constexpr time_t kFurthestAhead = 60;
  timespec now;
  clock_gettime(CLOCK_REALTIME, &now);
  if (replaced < now.tv_sec || replaced > now.tv_sec + kFurthestAhead) return now;
  return {.tv_sec = replaced + 1, .tv_nsec = 0};
}

absl::Status BadLink(const std::filesystem::path& path) {
  return Invalid("the target of the symlink ", Quoted(path.native()),
                 " is empty, too long or has a NUL");
}

}  // namespace

Uploader::Uploader(Folder area, Folder original) : original_(std::move(original)) {
  open_folders_.emplace_back("", std::move(area));
}

absl::Status Uploader::Add(const v1::FileChunk& chunk) {
  if (!chunk.path().empty()) {
    RETURN_IF_ERROR(End());
    RETURN_IF_ERROR(Begin(chunk));
  } else if (path_.empty()) {
    return Invalid("the first chunk has no path");
  }
  return Append(chunk.data());
}

absl::Status Uploader::Finish() {
  RETURN_IF_ERROR(End());
  const Folder& area = open_folders_.front().second;
  for (const std::string& path : maybe_empty_) {
    ASSIGN_OR_RETURN(const Folder folder, area.EnterPath(path));
    ASSIGN_OR_RETURN(const auto content, folder.List());
    if (folder.Exists() && content.empty()) RETURN_IF_ERROR(Remove(path));
  }
  return absl::OkStatus();
}

absl::Status Uploader::Begin(const v1::FileChunk& chunk) {
  if (std::ranges::count(chunk.path(), '/') > kMaxFolderDepth) {
    return Invalid(Quoted(chunk.path()), ": ", NestedTooDeep().message());
  }
  path_ = chunk.path();
  kind_ = chunk.kind();
  size_ = 0;
  link_target_.clear();
  if (kind_ == v1::FILE_KIND_SYMLINK) return absl::OkStatus();
  if (kind_ == v1::FILE_KIND_DELETED) return Delete(path_);
  return CreateFile(kind_ == v1::FILE_KIND_EXECUTABLE);
}

absl::Status Uploader::CreateFile(bool executable) {
  const std::string name = path_.filename();
  ASSIGN_OR_RETURN(const Folder* folder, MakeParents(path_));
  ASSIGN_OR_RETURN(const auto replaced, folder->Find(name));
  replaced_mtime_ = replaced ? replaced->info.st_mtim.tv_sec : 0;
  // A new inode, so that nothing is written through a hard link.
  ASSIGN_OR_RETURN(const int parent, folder->MakeRoomFor(name));
  file_.Reset(openat(parent, name.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                     executable ? 0755 : 0644));
  if (!file_.valid()) return ErrnoError(absl::StrCat("cannot write ", Quoted(path_.native())));
  return absl::OkStatus();
}

absl::Status Uploader::Append(const std::string& data) {
  size_ += static_cast<int64_t>(data.size());
  if (file_.valid()) return WriteAll(file_.get(), data);
  if (kind_ == v1::FILE_KIND_SYMLINK) {
    if (size_ >= PATH_MAX) return BadLink(path_);
    link_target_ += data;
  }
  return absl::OkStatus();
}

absl::Status Uploader::End() {
  if (path_.empty() || kind_ == v1::FILE_KIND_DELETED) return absl::OkStatus();
  footprint_ += Footprint(size_);
  if (kind_ == v1::FILE_KIND_SYMLINK) return CreateLink();
  const UniqueFd file = std::move(file_);
  ASSIGN_OR_RETURN(const timespec mtime, TimeOfUpload());
  const timespec times[] = {mtime, mtime};
  if (futimens(file.get(), times) != 0) {
    return ErrnoError(absl::StrCat("cannot date ", Quoted(path_.native())));
  }
  return absl::OkStatus();
}

absl::StatusOr<timespec> Uploader::TimeOfUpload() const {
  const timespec fresh = FreshMtime(replaced_mtime_);
  if (!original_.Exists()) return fresh;
  ASSIGN_OR_RETURN(const Folder folder, original_.EnterPath(path_.parent_path()));
  ASSIGN_OR_RETURN(const auto original, folder.Find(path_.filename()));
  if (!original || !original->is_file() || original->info.st_size != size_) return fresh;
  // Something may since have been built from another version.
  if (replaced_mtime_ != 0 && replaced_mtime_ != original->info.st_mtim.tv_sec) return fresh;
  ASSIGN_OR_RETURN(const auto written, open_folders_.back().second.Find(path_.filename()));
  return written && HaveSameContent(*written, *original) ? original->info.st_mtim : fresh;
}

absl::Status Uploader::CreateLink() {
  if (link_target_.empty() || link_target_.find('\0') != std::string::npos) return BadLink(path_);
  const std::string name = path_.filename();
  ASSIGN_OR_RETURN(const Folder* folder, MakeParents(path_));
  ASSIGN_OR_RETURN(const int parent, folder->MakeRoomFor(name));
  if (symlinkat(link_target_.c_str(), parent, name.c_str()) != 0) {
    return ErrnoError(absl::StrCat("cannot make the symlink ", Quoted(path_.native())));
  }
  return absl::OkStatus();
}

absl::Status Uploader::Delete(const std::filesystem::path& path) {
  for (auto parent = path.parent_path(); !parent.empty(); parent = parent.parent_path()) {
    maybe_empty_.insert(parent);
  }
  const Folder& area = open_folders_.front().second;
  ASSIGN_OR_RETURN(const Folder parent, area.EnterPath(path.parent_path()));
  return parent.Exists() ? Remove(path) : absl::OkStatus();
}

absl::Status Uploader::Remove(const std::filesystem::path& path) {
  ASSIGN_OR_RETURN(const Folder* folder, MakeParents(path));
  return folder->Remove(path.filename());
}

absl::StatusOr<const Folder*> Uploader::MakeParents(const std::filesystem::path& path) {
  size_t depth = 1;
  const auto close_from = [&](size_t first) {
    while (open_folders_.size() > first) open_folders_.pop_back();
  };
  for (const std::filesystem::path& part : path.parent_path()) {
    if (depth == open_folders_.size() || open_folders_[depth].first != part.native()) {
      close_from(depth);
      ASSIGN_OR_RETURN(Folder child, open_folders_.back().second.MakeFolder(part));
      open_folders_.emplace_back(part, std::move(child));
      footprint_ += Footprint(0);
    }
    ++depth;
  }
  close_from(depth);
  return &open_folders_.back().second;
}

}  // namespace fixrunner::executor
