#include "executor/files/folder.h"

#include <fcntl.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <climits>
#include <set>

#include "absl/strings/str_cat.h"
#include "common/status.h"
#include "common/text.h"
#include "executor/files/untrusted.h"

namespace fixrunner::executor {
namespace {

// Overlayfs, as bubblewrap mounts it, marks a folder that hides those below it with this, and a
// deleted name with the character device 0:0, a whiteout.
constexpr char kOpaque[] = "user.overlay.opaque";
constexpr unsigned kToList = S_IRUSR | S_IXUSR;

bool IsWhiteout(const struct stat& info) { return S_ISCHR(info.st_mode) && info.st_rdev == 0; }

bool IsOpaque(int folder) {
  char value = 0;
  return fgetxattr(folder, kOpaque, &value, 1) == 1 && value == 'y';
}

absl::StatusOr<std::optional<struct stat>> StatAt(const UniqueFd& folder, const std::string& name) {
  if (!folder.valid()) return std::nullopt;
  struct stat info;
  if (fstatat(folder.get(), name.c_str(), &info, AT_SYMLINK_NOFOLLOW) == 0) return info;
  if (errno == ENOENT) return std::nullopt;
  return ErrnoError(absl::StrCat("cannot look at ", Quoted(name)));
}

}  // namespace

absl::StatusOr<Folder> Folder::Open(const Layers& layers) {
  Folder folder;
  for (const std::filesystem::path& layer : layers) {
    ASSIGN_OR_RETURN(folder.layers_.emplace_back(), OpenFolderAt(AT_FDCWD, layer, S_IRWXU));
  }
  return folder;
}

absl::StatusOr<std::optional<Folder::Entry>> Folder::Find(const std::string& name) const {
  return FindFrom(0, name);
}

absl::StatusOr<std::optional<Folder::Entry>> Folder::FindFrom(size_t layer,
                                                              const std::string& name) const {
  for (; layer < layers_.size(); ++layer) {
    ASSIGN_OR_RETURN(const auto info, StatAt(layers_[layer], name));
    if (!info) continue;
    if (IsWhiteout(*info)) break;
    return Entry{.name = name, .info = *info, .parent = layers_[layer].get()};
  }
  return std::nullopt;
}

absl::StatusOr<std::vector<Folder::Entry>> Folder::List() const {
  std::set<std::string> names;
  for (const UniqueFd& layer : layers_) {
    if (!layer.valid()) continue;
    ASSIGN_OR_RETURN(const std::vector<std::string> more, NamesIn(layer.get()));
    names.insert(more.begin(), more.end());
  }
  std::vector<Entry> entries;
  for (const std::string& name : names) {
    ASSIGN_OR_RETURN(std::optional<Entry> entry, Find(name));
    if (entry) entries.push_back(*std::move(entry));
  }
  std::ranges::sort(entries, {}, [](const Entry& entry) {
    return entry.is_folder() ? entry.name + '/' : entry.name;
  });
  return entries;
}

absl::StatusOr<Folder> Folder::Enter(const std::string& name) const {
  return Descend(name, kToList);
}

absl::StatusOr<Folder> Folder::EnterPath(const std::filesystem::path& path) const {
  Folder folder;
  folder.depth_ = depth_;
  for (const UniqueFd& layer : layers_) {
    UniqueFd& copy = folder.layers_.emplace_back();
    if (layer.valid()) {
      ASSIGN_OR_RETURN(copy, OpenFolderAt(layer.get(), ".", 0));
    }
  }
  for (const std::filesystem::path& part : path) {
    ASSIGN_OR_RETURN(folder, folder.Enter(part));
  }
  return folder;
}

bool Folder::Exists() const { return std::ranges::any_of(layers_, &UniqueFd::valid); }

absl::StatusOr<Folder> Folder::Descend(const std::string& name, unsigned top_rights) const {
  Folder child;
  child.depth_ = depth_ + 1;
  child.layers_.resize(layers_.size());
  for (size_t layer = 0; layer < layers_.size(); ++layer) {
    ASSIGN_OR_RETURN(const auto info, StatAt(layers_[layer], name));
    if (!info) continue;
    if (!S_ISDIR(info->st_mode)) break;
    if (child.depth_ > kMaxFolderDepth) return NestedTooDeep();
    ASSIGN_OR_RETURN(child.layers_[layer],
                     OpenFolderAt(layers_[layer].get(), name, layer == 0 ? top_rights : kToList));
    if (layer + 1 < layers_.size() && IsOpaque(child.layers_[layer].get())) break;
  }
  return child;
}

absl::StatusOr<std::vector<std::string>> Folder::NamesOnTop() const {
  if (layers_.empty() || !layers_.front().valid()) return std::vector<std::string>();
  return NamesIn(top());
}

bool Folder::ShowsLowerLayers() const {
  return !layers_.empty() && std::any_of(layers_.begin() + 1, layers_.end(),
                                         [](const UniqueFd& layer) { return layer.valid(); });
}

absl::StatusOr<Folder> Folder::MakeFolder(const std::string& name) const {
  ASSIGN_OR_RETURN(const auto on_top, StatAt(layers_.front(), name));
  if (on_top && S_ISDIR(on_top->st_mode)) return Descend(name, S_IRWXU);

  if (on_top) RETURN_IF_ERROR(RemoveAt(top(), name));
  if (mkdirat(top(), name.c_str(), 0755) != 0) {
    return ErrnoError(absl::StrCat("cannot make the folder ", Quoted(name)));
  }
  if (on_top && ShowsLowerLayers()) {
    // What was removed hid the lower layers, and they must stay hidden.
    ASSIGN_OR_RETURN(const UniqueFd made, OpenFolderAt(top(), name, S_IRWXU));
    if (fsetxattr(made.get(), kOpaque, "y", 1, 0) != 0) {
      return ErrnoError(absl::StrCat("cannot replace ", Quoted(name)));
    }
  }
  return Descend(name, S_IRWXU);
}

absl::StatusOr<Folder> Folder::MakePath(const std::filesystem::path& path) const {
  if (!path.has_parent_path()) return MakeFolder(path);
  ASSIGN_OR_RETURN(const Folder parent, MakePath(path.parent_path()));
  return parent.MakeFolder(path.filename());
}

absl::StatusOr<int> Folder::MakeRoomFor(const std::string& name) const {
  RETURN_IF_ERROR(RemoveAt(top(), name));
  return top();
}

absl::Status Folder::Remove(const std::string& name) const {
  RETURN_IF_ERROR(RemoveAt(top(), name));
  ASSIGN_OR_RETURN(const std::optional<Entry> below, FindFrom(1, name));
  if (below && mknodat(top(), name.c_str(), S_IFCHR, 0) != 0) {
    return ErrnoError(absl::StrCat("cannot remove ", Quoted(name)));
  }
  return absl::OkStatus();
}

bool HaveSameContent(const Folder::Entry& one, const Folder::Entry& other) {
  std::string pieces[] = {std::string(PATH_MAX, '\0'), std::string(PATH_MAX, '\0')};
  if (one.is_link()) {
    return readlinkat(one.parent, one.name.c_str(), pieces[0].data(), PATH_MAX) > 0 &&
           readlinkat(other.parent, other.name.c_str(), pieces[1].data(), PATH_MAX) > 0 &&
           pieces[0] == pieces[1];
  }
  const absl::StatusOr<UniqueFd> first = OpenFileAt(one.parent, one.name);
  const absl::StatusOr<UniqueFd> second = OpenFileAt(other.parent, other.name);
  while (first.ok() && second.ok()) {
    const ssize_t size = read(first->get(), pieces[0].data(), PATH_MAX);
    if (size != read(second->get(), pieces[1].data(), PATH_MAX) || pieces[0] != pieces[1]) break;
    if (size <= 0) return size == 0;
  }
  return false;
}

}  // namespace fixrunner::executor
