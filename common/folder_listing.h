#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "common/git_revision.h"

namespace fixrunner {

// The sorted relative paths of the regular files and symlinks that make up a folder's source: what
// git tracks and what .gitignore does not exclude, in submodules and nested repositories too, less
// Python virtual environments and what IsLeftOutOfSources names. The folder need not be a git
// repository, and no setting of one can make this run a program.
// NOT_FOUND: it is no folder. FAILED_PRECONDITION: git is not installed, or cannot read it.
absl::StatusOr<std::vector<std::string>> ListSourceFiles(const std::filesystem::path& folder);

// Of the commit that is checked out in the repository which holds the folder, if there is one.
std::optional<GitRevision> DescribeFolder(const std::filesystem::path& folder);

}  // namespace fixrunner
