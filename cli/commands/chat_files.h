#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "api/chat/program_files.h"

// The files that go into a chat, and those that come out.

namespace fixrunner::cli {

// Each is named by the end of its path. Reading stops at the limit.
absl::StatusOr<ProgramFiles> ReadAttachments(const std::vector<std::string>& paths);

// Saves what programs write. Of the files in its folder, it replaces only those that it made.
class FileSaver {
 public:
  // Makes the folder.
  static absl::StatusOr<FileSaver> Open(const std::filesystem::path& folder);

  // Gives where each went: `fit-2.svg`, if `fit.svg` was taken.
  absl::StatusOr<std::vector<std::filesystem::path>> Save(const ProgramFiles& files);

 private:
  explicit FileSaver(std::filesystem::path folder) : folder_(std::move(folder)) {}
  absl::StatusOr<std::filesystem::path> Claim(const std::filesystem::path& name) const;

  std::filesystem::path folder_;
  std::map<std::string, std::filesystem::path> claimed_;
};

}  // namespace fixrunner::cli
