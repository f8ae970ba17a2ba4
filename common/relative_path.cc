#include "common/relative_path.h"

#include <climits>

#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "common/status.h"
#include "common/text.h"

namespace fixrunner {
namespace {

// Leaves room for the folder that the path is put in.
constexpr size_t kMaxPathBytes = PATH_MAX - 1024;

// Empty if there is none.
absl::string_view ProblemOf(absl::string_view path) {
  if (absl::StartsWith(path, "/")) return "is absolute";
  if (absl::StrContains(path, '\0')) return "has a NUL byte";
  if (path.size() > kMaxPathBytes) return "is too long";
  for (const absl::string_view part : absl::StrSplit(path, '/')) {
    if (part == "..") return "leads outside the tree";
    if (part.empty() || part == ".") return "has an empty part";
    if (part.size() > NAME_MAX) return "has a name that is too long";
  }
  return "";
}

}  // namespace

absl::Status CheckRelativePath(absl::string_view path) {
  const absl::string_view problem = ProblemOf(path);
  if (problem.empty()) return absl::OkStatus();
  return Invalid("the path ", Quoted(path), " ", problem);
}

bool IsLeftOutOfSources(absl::string_view path) {
  for (const absl::string_view part : absl::StrSplit(path, '/')) {
    if (part == "node_modules" || part == ".git" || part == ".env" || part == ".env.local") {
      return true;
    }
  }
  return false;
}

}  // namespace fixrunner
