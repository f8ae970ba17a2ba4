#pragma once

#include <sys/stat.h>

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "common/files.h"

namespace fixrunner::executor {

// Folders that overlayfs would merge, the top one first. Only the top one is ever written.
using Layers = std::vector<std::filesystem::path>;

// A folder as a command sees it, worked out from the layers without mounting them. Nothing may be
// running in it. No symlink is followed.
class Folder {
 public:
  struct Entry {
    std::string name;
    struct stat info;
    // The open folder that holds it.
    int parent;

    bool is_folder() const { return S_ISDIR(info.st_mode); }
    bool is_file() const { return S_ISREG(info.st_mode); }
    bool is_link() const { return S_ISLNK(info.st_mode); }
  };

  static absl::StatusOr<Folder> Open(const Layers& layers);

  absl::StatusOr<std::optional<Entry>> Find(const std::string& name) const;
  // In the order of the paths that they lead to.
  absl::StatusOr<std::vector<Entry>> List() const;
  // An empty one that does not exist, unless the name is a folder's.
  // OUT_OF_RANGE: it nests too deep.
  absl::StatusOr<Folder> Enter(const std::string& name) const;
  // Enters each part of a relative path, which may be empty.
  absl::StatusOr<Folder> EnterPath(const std::filesystem::path& path) const;
  bool Exists() const;

  // The names that the top layer adds, changes or hides one by one.
  absl::StatusOr<std::vector<std::string>> NamesOnTop() const;
  // False if the top layer hides the lower ones here, or they have no such folder.
  bool ShowsLowerLayers() const;

  // The rest write, and need a folder that came from Open or MakeFolder.

  // Enters it, having replaced whatever else had the name.
  absl::StatusOr<Folder> MakeFolder(const std::string& name) const;
  // The same, for each part of a relative path, which is not empty.
  absl::StatusOr<Folder> MakePath(const std::filesystem::path& path) const;
  // Frees the name for a new file or symlink, and gives the open folder to make that in.
  absl::StatusOr<int> MakeRoomFor(const std::string& name) const;
  absl::Status Remove(const std::string& name) const;

 private:
  absl::StatusOr<std::optional<Entry>> FindFrom(size_t layer, const std::string& name) const;
  absl::StatusOr<Folder> Descend(const std::string& name, unsigned top_rights) const;
  int top() const { return layers_.front().get(); }

  // Invalid where a layer lacks this folder or is hidden.
  std::vector<UniqueFd> layers_;
  // An area's own folder is at 0.
  int depth_ = -1;
};

// Of two files, or of two symlinks.
bool HaveSameContent(const Folder::Entry& one, const Folder::Entry& other);

}  // namespace fixrunner::executor
