#pragma once

#include <optional>
#include <string>

#include "orchestrator/ecosystems/framework.h"

// Ecosystems know only projects at a root. These move paths between the source and a folder of it
// that they see as the root. An empty folder is the source's root.

namespace fixrunner::orchestrator {

// No value: the path lies outside the folder.
std::optional<absl::string_view> PathUnder(absl::string_view folder, absl::string_view path);

// `Files` is a Tree or a Change. What lies outside is dropped.
template <typename Files>
Files SeenFrom(absl::string_view folder, const Files& files) {
  Files seen;
  for (const auto& [path, file] : files) {
    if (const auto inner = PathUnder(folder, path)) seen.emplace_hint(seen.end(), *inner, file);
  }
  return seen;
}

// The reverse.
template <typename Files>
Files PlacedIn(const std::string& folder, Files files) {
  if (folder.empty()) return files;
  Files placed;
  for (auto& [path, file] : files) {
    placed.emplace_hint(placed.end(), folder + "/" + path, std::move(file));
  }
  return placed;
}

// A project as it looks from one of its folders. `whole` must outlive it.
class FolderView {
 public:
  FolderView(const Project& whole, std::string folder);
  FolderView(const FolderView&) = delete;

  const Tree& source() const { return source_; }
  const std::string& folder() const { return folder_; }
  // It has no `junit` if that lies outside.
  const Project& project() const { return project_; }

  // A user's name for some tests, from `directory` or from the source's root. A file or a folder is
  // given from the source's root, and an id as frameworks give it.
  std::string NameOfTests(const std::string& name, const std::string& directory) const;
  // From the source's paths to the folder's. Ids stay as frameworks give them.
  TestSelection Inward(TestSelection selection) const;
  v1::TestResult Inward(v1::TestResult test) const;
  // The reverse.
  void MoveOutward(TestReport& report) const;

 private:
  const Tree& source_;
  const std::string folder_;
  // Empty for the root, which needs no copy.
  const Tree tree_;
  const Project project_;
};

}  // namespace fixrunner::orchestrator
