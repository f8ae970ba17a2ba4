#include "common/git_revision.h"

#include "absl/strings/numbers.h"
#include "common/text.h"

namespace fixrunner {

std::optional<GitRevision> DescribeCommit(const GitRunner& git, const std::string& commit) {
  GitRevision revision;
  const absl::StatusOr<ToolResult> dated = git({"rev-list", "--timestamp", "-1", commit, "--"});
  if (!dated.ok() || dated->exit_code != 0 ||
      !absl::SimpleAtoi(dated->out.substr(0, dated->out.find(' ')), &revision.commit_seconds)) {
    return std::nullopt;
  }
  // Tools that take a version from git pass over tags such as `latest`.
  for (const char* pattern : {"*[0-9]*", "*"}) {
    const absl::StatusOr<ToolResult> described =
        git({"describe", "--tags", "--long", "--match", pattern, commit});
    if (!described.ok() || described->exit_code != 0) continue;
    // <tag>-<distance>-g<id>
    const std::string counted = described->out.substr(0, described->out.rfind('-'));
    const size_t dash = counted.rfind('-');
    if (dash == counted.npos || !absl::SimpleAtoi(counted.substr(dash + 1), &revision.distance)) {
      continue;
    }
    revision.tag = ToValidUtf8(counted.substr(0, dash));
    break;
  }
  return revision;
}

}  // namespace fixrunner
