#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "common/git_revision.h"

namespace fixrunner {

struct SourceFiles {
  // Sorted and relative, of regular files and symlinks.
  std::vector<std::string> paths;
  // For DescribeLeftOut: what a test might miss.
  std::vector<std::string> left_out;
};

// What git tracks and what .gitignore does not exclude, in submodules and nested repositories too,
// less Python virtual environments. Env files, `node_modules` and symlinks to outside count only if
// they are tracked. The folder need not be a git repository, and no setting of one can make this
// run a program.
// NOT_FOUND: it is no folder. FAILED_PRECONDITION: git is not installed, or cannot read it.
absl::StatusOr<SourceFiles> ListSourceFiles(const std::filesystem::path& folder);

// Of the commit that is checked out in the repository which holds the folder, if there is one.
std::optional<GitRevision> DescribeFolder(const std::filesystem::path& folder);

}  // namespace fixrunner
