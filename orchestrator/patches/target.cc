#include "orchestrator/patches/target.h"

#include <algorithm>
#include <vector>

#include "absl/strings/match.h"
#include "common/status.h"
#include "orchestrator/patches/header_names.h"

namespace fixrunner::orchestrator {
namespace {

using Action = FileDiff::Action;

bool HasGitPrefix(absl::string_view name) {
  return absl::StartsWith(name, "a/") || absl::StartsWith(name, "b/");
}

absl::string_view WithoutGitPrefix(absl::string_view name) {
  return HasGitPrefix(name) ? name.substr(2) : name;
}

// The paths that the names may stand for, the likeliest first.
std::vector<absl::string_view> Readings(absl::string_view old_name, absl::string_view new_name) {
  if (old_name.empty() || new_name.empty()) {
    const absl::string_view name = old_name.empty() ? new_name : old_name;
    return {WithoutGitPrefix(name), name};
  }
  if (old_name == new_name) return {new_name, WithoutGitPrefix(new_name)};
  const bool prefixed = HasGitPrefix(old_name) && HasGitPrefix(new_name);
  if (WithoutFirstFolder(old_name) == WithoutFirstFolder(new_name)) {
    if (prefixed) return {WithoutFirstFolder(new_name)};
    return {WithoutFirstFolder(new_name), new_name, old_name};
  }
  // As from `diff x.c.orig x.c` or `diff x.c x.c.new`.
  return {WithoutGitPrefix(new_name), WithoutGitPrefix(old_name)};
}

bool OnlyAdds(const Hunk& hunk) {
  return std::all_of(hunk.lines.begin(), hunk.lines.end(),
                     [](const HunkLine& line) { return line.role == HunkLine::kAdded; });
}

}  // namespace

absl::Status CheckNames(const FileDiff& diff) {
  if (diff.old_name.empty() && diff.new_name.empty()) {
    return FailedPrecondition("the patch has a header that names no file");
  }
  for (const std::string* name : {&diff.old_name, &diff.new_name}) {
    if (!name->empty()) RETURN_IF_ERROR(SafePatchPath(WithoutGitPrefix(*name)).status());
  }
  return absl::OkStatus();
}

absl::StatusOr<Target> FindTarget(const FileDiff& diff, const Draft& draft) {
  if (diff.action == Action::kRename || diff.action == Action::kCopy) {
    ASSIGN_OR_RETURN(const std::string from, SafePatchPath(diff.old_name));
    ASSIGN_OR_RETURN(const std::string to, SafePatchPath(diff.new_name));
    return Target{diff.action, from, to};
  }
  const std::vector<absl::string_view> readings = Readings(diff.old_name, diff.new_name);
  ASSIGN_OR_RETURN(const std::string likeliest, SafePatchPath(readings.front()));
  if (diff.action == Action::kCreate) return Target{diff.action, likeliest, likeliest};
  for (const absl::string_view reading : readings) {
    ASSIGN_OR_RETURN(const std::string path, SafePatchPath(reading));
    if (draft.Find(path) == nullptr) continue;
    // With git's prefixes, two names are a rename that lacks its header lines.
    const bool renamed = diff.action == Action::kModify && path != likeliest &&
                         diff.old_name.starts_with("a/") && diff.new_name.starts_with("b/");
    return renamed ? Target{Action::kRename, path, likeliest} : Target{diff.action, path, path};
  }
  // `diff -N` and some models make a file without naming /dev/null. Their first hunk is at line 0.
  const bool created = diff.action == Action::kModify && diff.hunks.size() == 1 &&
                       diff.hunks[0].hint.value_or(0) == 0 && OnlyAdds(diff.hunks[0]);
  return Target{created ? Action::kCreate : diff.action, likeliest, likeliest};
}

}  // namespace fixrunner::orchestrator
