#include "executor/files/reader.h"

#include <unistd.h>

#include <functional>

#include "absl/strings/str_cat.h"
#include "common/status.h"
#include "common/text.h"
#include "executor/backend/backend.h"
#include "executor/files/untrusted.h"

namespace fixrunner::executor {
namespace {

constexpr int64_t kMaxFiles = 100'000;
constexpr size_t kChunkBytes = size_t{256} << 10;

using Visitor = std::function<absl::Status(const std::filesystem::path&, const Folder::Entry&)>;

absl::Status VisitFolder(const Folder& folder, const std::filesystem::path& path,
                         const Visitor& visit) {
  ASSIGN_OR_RETURN(const std::vector<Folder::Entry> entries, folder.List());
  for (const Folder::Entry& entry : entries) {
    if (entry.is_file()) {
      RETURN_IF_ERROR(visit(path / entry.name, entry));
    } else if (entry.is_folder()) {
      ASSIGN_OR_RETURN(const Folder child, folder.Enter(entry.name));
      RETURN_IF_ERROR(VisitFolder(child, path / entry.name, visit));
    }
  }
  return absl::OkStatus();
}

absl::Status VisitFiles(const Folder& area, const std::filesystem::path& path,
                        const Visitor& visit) {
  if (path.empty()) return VisitFolder(area, path, visit);
  ASSIGN_OR_RETURN(const Folder parent, area.EnterPath(path.parent_path()));
  ASSIGN_OR_RETURN(const auto entry, parent.Find(path.filename()));
  if (entry && entry->is_file()) return visit(path, *entry);
  ASSIGN_OR_RETURN(const Folder folder, parent.Enter(path.filename()));
  return VisitFolder(folder, path, visit);
}

absl::Status Send(const std::filesystem::path& path, const Folder::Entry& entry,
                  std::string& buffer, FileChunker& out) {
  if (entry.is_link()) {
    const ssize_t size = readlinkat(entry.parent, entry.name.c_str(), buffer.data(), buffer.size());
    if (size < 0) return ErrnoError(absl::StrCat("cannot read ", Quoted(path.native())));
    const absl::string_view target(buffer.data(), size);
    return out.Add(path.native(), v1::FILE_KIND_SYMLINK, target) ? absl::OkStatus() : ClientLeft();
  }
  ASSIGN_OR_RETURN(const UniqueFd file, OpenFileAt(entry.parent, entry.name));
  const v1::FileKind kind =
      (entry.info.st_mode & S_IXUSR) != 0 ? v1::FILE_KIND_EXECUTABLE : v1::FILE_KIND_REGULAR;
  for (bool first = true;; first = false) {
    const ssize_t count = read(file.get(), buffer.data(), buffer.size());
    if (count < 0) return ErrnoError(absl::StrCat("cannot read ", Quoted(path.native())));
    if (count == 0 && !first) return absl::OkStatus();
    const absl::string_view data(buffer.data(), count);
    if (!(first ? out.Add(path.native(), kind, data) : out.Continue(data))) return ClientLeft();
  }
}

absl::Status SendAll(const std::function<absl::Status(const Visitor&)>& visit_all,
                     absl::string_view what, int64_t max_bytes, FileChunker& out) {
  int64_t files = 0;
  int64_t room = max_bytes;
  RETURN_IF_ERROR(visit_all([&](const auto&, const Folder::Entry& entry) {
    room -= entry.info.st_size;
    if (room >= 0 && ++files <= kMaxFiles) return absl::OkStatus();
    return absl::OutOfRangeError(
        absl::StrCat(what, " holds more than ",
                     room < 0 ? Counted(max_bytes, "byte") : Counted(kMaxFiles, "file")));
  }));
  std::string buffer(kChunkBytes, '\0');
  return visit_all([&](const std::filesystem::path& file, const Folder::Entry& entry) {
    return Send(file, entry, buffer, out);
  });
}

}  // namespace

absl::Status ReadFiles(const Folder& area, const std::filesystem::path& path, int64_t max_bytes,
                       FileChunker& out) {
  const auto visit_all = [&](const Visitor& visit) { return VisitFiles(area, path, visit); };
  return SendAll(visit_all, Quoted(path.native()), max_bytes, out);
}

absl::Status ReadListed(const Folder& area, const std::vector<std::string>& paths,
                        int64_t max_bytes, FileChunker& out) {
  const auto visit_all = [&](const Visitor& visit) -> absl::Status {
    for (const std::filesystem::path path : paths) {
      ASSIGN_OR_RETURN(const Folder parent, area.EnterPath(path.parent_path()));
      ASSIGN_OR_RETURN(const auto entry, parent.Find(path.filename()));
      if (entry && (entry->is_file() || entry->is_link())) RETURN_IF_ERROR(visit(path, *entry));
    }
    return absl::OkStatus();
  };
  return SendAll(visit_all, "the repository", max_bytes, out);
}

}  // namespace fixrunner::executor
