#include "orchestrator/trees/tree_paths.h"

#include <climits>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"

namespace fixrunner::orchestrator {
namespace {

// Linux gives up on a path after this many links.
constexpr int kMaxLinks = 40;
// Bounds the work for one link. No real one comes near it.
constexpr size_t kMaxParts = 1024;

void PushParts(absl::string_view path, std::vector<absl::string_view>& stack) {
  const std::vector<absl::string_view> parts = absl::StrSplit(path, '/', absl::SkipEmpty());
  stack.insert(stack.end(), parts.rbegin(), parts.rend());
}

}  // namespace

std::ranges::subrange<Tree::const_iterator> FilesUnder(const Tree& tree, absl::string_view folder) {
  if (folder.empty()) return {tree.begin(), tree.end()};
  // '0' follows '/'.
  return {tree.lower_bound(absl::StrCat(folder, "/")), tree.lower_bound(absl::StrCat(folder, "0"))};
}

bool HasFolder(const Tree& tree, absl::string_view path) {
  const std::string prefix = absl::StrCat(path, "/");
  const auto next = tree.lower_bound(prefix);
  return next != tree.end() && next->first.starts_with(prefix);
}

std::optional<std::string> FileAbove(const Tree& tree, absl::string_view path) {
  for (size_t end = path.find('/'); end != path.npos; end = path.find('/', end + 1)) {
    if (FindFile(tree, path.substr(0, end)) != nullptr) return std::string(path.substr(0, end));
  }
  return std::nullopt;
}

bool IsSymlinkTarget(absl::string_view target) {
  return !target.empty() && target.size() < PATH_MAX && !absl::StrContains(target, '\0');
}

bool SymlinkLeavesTree(const Tree& tree, absl::string_view path) {
  std::vector<absl::string_view> pending;
  PushParts(path, pending);
  std::string place;  // Has a slash before each part.
  int links = 0;
  for (size_t parts = 0; !pending.empty() && links <= kMaxLinks; ++parts) {
    if (parts + pending.size() > kMaxParts) return true;
    const absl::string_view part = pending.back();
    pending.pop_back();
    if (part == ".") continue;
    if (part == "..") {
      if (place.empty()) return true;
      place.resize(place.rfind('/'));
      continue;
    }
    absl::StrAppend(&place, "/", part);
    const File* file = FindFile(tree, absl::string_view(place).substr(1));
    if (file == nullptr || file->kind() != v1::FILE_KIND_SYMLINK) continue;
    if (absl::StartsWith(file->content(), "/")) return true;
    place.resize(place.rfind('/'));
    PushParts(file->content(), pending);
    ++links;
  }
  return false;
}

}  // namespace fixrunner::orchestrator
