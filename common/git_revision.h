#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "common/subprocess.h"

namespace fixrunner {

// What builds ask git about a commit.
struct GitRevision {
  // The nearest tag that the commit descends from; one with a digit comes first. Empty: none.
  std::string tag;
  // The commits since that tag.
  int distance = 0;
  int64_t commit_seconds = 0;
};

// Runs git, with these arguments, on one repository.
using GitRunner = std::function<absl::StatusOr<ToolResult>(const std::vector<std::string>&)>;

// No value: the repository has no such commit, or git cannot read it.
std::optional<GitRevision> DescribeCommit(const GitRunner& git, const std::string& commit);

}  // namespace fixrunner
