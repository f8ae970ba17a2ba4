#include "orchestrator/trees/tree_store.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <optional>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "common/files.h"
#include "common/ids.h"
#include "common/status.h"
#include "common/text.h"
#include "orchestrator/trees/mapping.h"

namespace fixrunner::orchestrator {
namespace {

namespace fs = std::filesystem;

// After this line come the number of files; the path, kind and size of each; and all contents. A
// NUL ends every field but a content. Listing a tree therefore touches only the first pages.
constexpr absl::string_view kFormat = "fixrunner tree 1\n";
constexpr absl::string_view kNul("\0", 1);
constexpr size_t kWriteBytes = size_t{256} << 10;

bool IsTreeId(absl::string_view id) {
  return id.size() == 64 && std::all_of(id.begin(), id.end(), absl::ascii_isxdigit);
}

absl::Status WriteTree(int fd, const Tree& tree) {
  std::string pending = absl::StrCat(kFormat, tree.size(), kNul);
  for (const auto& [path, file] : tree) {
    absl::StrAppend(&pending, path, kNul, file.kind(), kNul, file.content().size(), kNul);
  }
  for (const auto& [path, file] : tree) {
    if (pending.size() + file.content().size() < kWriteBytes) {
      absl::StrAppend(&pending, file.content());
      continue;
    }
    RETURN_IF_ERROR(WriteAll(fd, pending));
    RETURN_IF_ERROR(WriteAll(fd, file.content()));
    pending.clear();
  }
  return WriteAll(fd, pending);
}

// Empty if no field is left.
absl::string_view TakeField(absl::string_view& rest) {
  const size_t end = rest.find('\0');
  if (end == rest.npos) return {};
  const absl::string_view field = rest.substr(0, end);
  rest.remove_prefix(end + 1);
  return field;
}

std::optional<Tree> ReadTree(const Mapping& mapping) {
  struct Entry {
    absl::string_view path;
    int kind = 0;
    size_t size = 0;
  };
  absl::string_view rest = mapping.bytes;
  size_t count = 0;
  if (!absl::ConsumePrefix(&rest, kFormat) || !absl::SimpleAtoi(TakeField(rest), &count)) return {};
  std::vector<Entry> entries;
  while (entries.size() < count) {
    Entry entry{.path = TakeField(rest)};
    if (!absl::SimpleAtoi(TakeField(rest), &entry.kind) || !v1::FileKind_IsValid(entry.kind) ||
        !absl::SimpleAtoi(TakeField(rest), &entry.size)) {
      return {};
    }
    entries.push_back(entry);
  }
  Tree tree;
  for (const auto& [path, kind, size] : entries) {
    if (size > rest.size()) return {};
    tree.emplace_hint(tree.end(), path,
                      File(rest.substr(0, size), static_cast<v1::FileKind>(kind), mapping.owner));
    rest.remove_prefix(size);
  }
  if (!rest.empty()) return {};
  return tree;
}

absl::Status Sync(const UniqueFd& fd) {
  return fsync(fd.get()) == 0 ? absl::OkStatus() : ErrnoError("cannot store the source");
}

}  // namespace

absl::StatusOr<TreeStore> TreeStore::Open(const fs::path& folder) {
  TreeStore store(folder);
  std::error_code ignored;  // What stays only takes space.
  fs::remove_all(store.scratch(), ignored);
  RETURN_IF_ERROR(MakePrivateFolder(store.scratch()));
  return store;
}

absl::StatusOr<fs::path> TreeStore::PathOf(absl::string_view id) const {
  if (!IsTreeId(id)) return absl::NotFoundError(absl::StrCat("no stored source ", Quoted(id)));
  return folder_ / std::string(id);
}

absl::Status TreeStore::Put(const std::string& id, const Tree& tree) const {
  ASSIGN_OR_RETURN(const fs::path path, PathOf(id));
  // Reading it back lets a new upload mend a damaged file.
  const bool renewed = Get(id).ok() && utimensat(AT_FDCWD, path.c_str(), nullptr, 0) == 0;
  if (!renewed) {
    const fs::path temporary = scratch() / RandomHex(16);
    ASSIGN_OR_RETURN(const UniqueFd file, OpenFile(temporary, O_WRONLY | O_CREAT | O_EXCL));
    const absl::Cleanup remove = [&] { unlink(temporary.c_str()); };
    RETURN_IF_ERROR(WriteTree(file.get(), tree));
    RETURN_IF_ERROR(Sync(file));
    if (rename(temporary.c_str(), path.c_str()) != 0) return ErrnoError("cannot store the source");
  }
  // Also for a file that was there: another thread may only just have renamed it.
  ASSIGN_OR_RETURN(const UniqueFd folder, OpenFile(folder_, O_RDONLY | O_DIRECTORY));
  return Sync(folder);
}

absl::StatusOr<Tree> TreeStore::Get(absl::string_view id) const {
  ASSIGN_OR_RETURN(const fs::path path, PathOf(id));
  ASSIGN_OR_RETURN(const UniqueFd file, OpenFile(path, O_RDONLY));
  ASSIGN_OR_RETURN(const Mapping mapping, MapFile(file.get()));
  std::optional<Tree> tree = ReadTree(mapping);
  if (!tree) {
    return absl::DataLossError(absl::StrCat("the stored source ", id,
                                            " is damaged or from another version; send it again"));
  }
  return *std::move(tree);
}

absl::StatusOr<std::vector<StoredTree>> TreeStore::List() const {
  std::vector<StoredTree> trees;
  std::error_code error;
  for (fs::directory_iterator entry(folder_, error), end; entry != end; entry.increment(error)) {
    std::string id = entry->path().filename();
    struct stat info{};
    if (!IsTreeId(id) || stat(entry->path().c_str(), &info) != 0) continue;
    trees.push_back({std::move(id), absl::TimeFromTimespec(info.st_mtim), info.st_size});
  }
  if (error) return absl::InternalError("cannot list the stored sources: " + error.message());
  return trees;
}

absl::Status TreeStore::Remove(absl::string_view id) const {
  ASSIGN_OR_RETURN(const fs::path path, PathOf(id));
  if (unlink(path.c_str()) == 0 || errno == ENOENT) return absl::OkStatus();
  return ErrnoError("cannot remove a stored source");
}

}  // namespace fixrunner::orchestrator
