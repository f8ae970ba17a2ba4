#pragma once

#include <filesystem>
#include <map>
#include <vector>

#include "executor/machine/mount.h"

namespace fixrunner::executor {

// The part of the machine's files that a sandbox shows, each at the path that it has outside.
// Paths that are relative or absent are passed over.
class View {
 public:
  // Shows a file or a whole folder, and the links that lead to it.
  void Show(const std::filesystem::path& path);
  // Hides it, should it lie in a folder that is shown. What is shown by a longer path stays.
  void Hide(const std::filesystem::path& path);
  // Whether the path leads to the same file in the sandbox.
  bool Reaches(const std::filesystem::path& path) const;
  // The fewest mounts that give this view, parents first.
  std::vector<Mount> Mounts() const;

 private:
  bool InShownFolder(const std::filesystem::path& path) const;

  // By path, which has no link among its parents.
  std::map<std::filesystem::path, Mount> mounts_;
};

}  // namespace fixrunner::executor
