#include "executor/images/merger.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

#include "common/status.h"
#include "common/text.h"
#include "executor/backend/backend.h"
#include "executor/files/untrusted.h"
#include "executor/images/confined.h"
#include "executor/images/unpacker.h"

namespace fixrunner::executor {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kWhiteout = ".wh.";
constexpr char kOpaqueWhiteout[] = ".wh..wh..opq";

// They hide only what lower layers have, so they come before the layer's own files.
absl::Status ApplyWhiteouts(const std::vector<std::string>& names, int target) {
  std::vector<std::string> hidden;
  if (std::ranges::count(names, kOpaqueWhiteout) > 0) {
    ASSIGN_OR_RETURN(hidden, NamesIn(target));
  }
  for (const std::string& name : names) {
    if (name.starts_with(kWhiteout)) hidden.push_back(name.substr(kWhiteout.size()));
  }
  for (const std::string& name : hidden) RETURN_IF_ERROR(RemoveAt(target, name));
  return absl::OkStatus();
}

absl::Status LinkInto(int source, const std::string& name, int target, const fs::path& path) {
  RETURN_IF_ERROR(RemoveAt(target, path.filename()));
  if (linkat(source, name.c_str(), target, path.filename().c_str(), 0) == 0) {
    return absl::OkStatus();
  }
  return ErrnoError(absl::StrCat("cannot link ", Quoted(path.native()), " to ", Quoted(name)));
}

class Merger {
 public:
  Merger(int root, const std::stop_token& stop) : root_(root), stop_(stop) {}

  absl::Status MergeContent(int source, int target, const fs::path& path, int depth) {
    if (stop_.stop_requested()) return ClientLeft();
    if (depth > kMaxFolderDepth) return NestedTooDeep();
    ASSIGN_OR_RETURN(const std::vector<std::string> names, NamesIn(source));
    RETURN_IF_ERROR(ApplyWhiteouts(names, target));
    for (const std::string& name : names) {
      struct stat info;
      if (name.starts_with(kLinkToLower)) {
        RETURN_IF_ERROR(LinkToLower(source, name, target, path));
      } else if (name.starts_with(kWhiteout)) {
        continue;
      } else if (fstatat(source, name.c_str(), &info, AT_SYMLINK_NOFOLLOW) == 0 &&
                 S_ISDIR(info.st_mode)) {
        ASSIGN_OR_RETURN(const UniqueFd from, OpenFolderAt(source, name, 0));
        ASSIGN_OR_RETURN(const UniqueFd to, EnterFolder(target, path / name, info.st_mode));
        RETURN_IF_ERROR(MergeContent(from.get(), to.get(), path / name, depth + 1));
      } else {
        RETURN_IF_ERROR(LinkInto(source, name, target, path / name));
      }
    }
    return absl::OkStatus();
  }

  int64_t footprint() const { return footprint_; }

 private:
  absl::StatusOr<UniqueFd> EnterFolder(int parent, const fs::path& path, mode_t mode) {
    // So `bin/tool` goes where a lower layer's link `bin` leads.
    if ((mode & kImpliedFolder) != 0) {
      if (auto there = OpenInRoot(root_, path, O_RDONLY | O_DIRECTORY); there.ok()) return there;
    }
    const std::string name = path.filename();
    absl::StatusOr<UniqueFd> folder = OpenFolderAt(parent, name, 0);
    if (!folder.ok()) {
      RETURN_IF_ERROR(RemoveAt(parent, name));
      if (mkdirat(parent, name.c_str(), 0700) != 0) {
        return ErrnoError(absl::StrCat("cannot make ", Quoted(path.native())));
      }
      footprint_ += Footprint(0);
      folder = OpenFolderAt(parent, name, 0);
    }
    if (folder.ok()) fchmod(folder->get(), mode & 01777);
    return folder;
  }

  absl::Status LinkToLower(int source, const std::string& mark, int target, const fs::path& path) {
    std::error_code error;
    const fs::path linked = fs::read_symlink(PathOfOpen(source) / mark, error);
    const std::string name = mark.substr(std::size(kLinkToLower) - 1);
    const auto folder = OpenInRoot(root_, linked.parent_path(), O_PATH | O_DIRECTORY);
    const bool is_name = !name.empty() && name != "." && name != "..";
    absl::Status made = absl::NotFoundError("");
    if (folder.ok() && is_name)
      made = LinkInto(folder->get(), linked.filename(), target, path / name);
    if (!absl::IsNotFound(made)) return made;
    return Invalid(Quoted((path / name).native()), " is a hard link to ", Quoted(linked.native()),
                   ", which is not in the image");
  }

  const int root_;
  const std::stop_token& stop_;
  int64_t footprint_ = 0;
};

}  // namespace

absl::StatusOr<int64_t> MergeLayer(const fs::path& layer, const fs::path& root,
                                   const std::stop_token& stop) {
  ASSIGN_OR_RETURN(const UniqueFd source, OpenFolderAt(AT_FDCWD, layer, 0));
  ASSIGN_OR_RETURN(const UniqueFd target, OpenFolderAt(AT_FDCWD, root, 0));
  Merger merger(target.get(), stop);
  RETURN_IF_ERROR(merger.MergeContent(source.get(), target.get(), "", 0));
  return merger.footprint();
}

}  // namespace fixrunner::executor
