#include "executor/files/copier.h"

#include <fcntl.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>
#include <cstring>

#include "absl/strings/str_cat.h"
#include "common/status.h"
#include "common/text.h"
#include "executor/files/untrusted.h"

namespace fixrunner::executor {
namespace {

constexpr size_t kBufferBytes = size_t{256} << 10;

std::array<timespec, 2> TimesOf(const Folder::Entry& entry) {
  return {entry.info.st_atim, entry.info.st_mtim};
}

absl::Status CannotCopy(const Folder::Entry& entry) {
  return ErrnoError(absl::StrCat("cannot copy ", Quoted(entry.name)));
}

absl::Status CopyModeAndTimes(const Folder::Entry& entry, int copy) {
  if (fchmod(copy, entry.info.st_mode & ACCESSPERMS) != 0 ||
      futimens(copy, TimesOf(entry).data()) != 0) {
    return CannotCopy(entry);
  }
  return absl::OkStatus();
}

class Copier {
 public:
  explicit Copier(const Relocation& relocation) : relocation_(relocation) {}

  absl::Status CopyContent(const Folder& source, int target) {
    ASSIGN_OR_RETURN(const std::vector<Folder::Entry> entries, source.List());
    for (const Folder::Entry& entry : entries) {
      footprint_ += Footprint(entry.info.st_blocks * 512);
      if (entry.is_folder()) RETURN_IF_ERROR(CopySubfolder(source, entry, target));
      if (entry.is_file()) RETURN_IF_ERROR(CopyFile(entry, target));
      if (entry.is_link()) RETURN_IF_ERROR(CopyLink(entry, target));
    }
    return absl::OkStatus();
  }

  int64_t footprint() const { return footprint_; }

 private:
  absl::Status CopySubfolder(const Folder& source, const Folder::Entry& entry, int target) {
    ASSIGN_OR_RETURN(const Folder child, source.Enter(entry.name));
    if (mkdirat(target, entry.name.c_str(), 0700) != 0) return CannotCopy(entry);
    ASSIGN_OR_RETURN(const UniqueFd copy, OpenFolderAt(target, entry.name, 0));
    RETURN_IF_ERROR(CopyContent(child, copy.get()));
    return CopyModeAndTimes(entry, copy.get());
  }

  absl::Status CopyLink(const Folder::Entry& entry, int target) {
    const char* name = entry.name.c_str();
    const ssize_t length = readlinkat(entry.parent, name, buffer_.data(), PATH_MAX);
    if (length < 0) return CannotCopy(entry);
    Relocate(length);
    buffer_[length] = '\0';
    if (symlinkat(buffer_.data(), target, name) != 0 ||
        utimensat(target, name, TimesOf(entry).data(), AT_SYMLINK_NOFOLLOW) != 0) {
      return CannotCopy(entry);
    }
    return absl::OkStatus();
  }

  absl::Status CopyFile(const Folder::Entry& entry, int target) {
    ASSIGN_OR_RETURN(const UniqueFd file, OpenFileAt(entry.parent, entry.name));
    const UniqueFd copy(
        openat(target, entry.name.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
    if (!copy.valid()) return CannotCopy(entry);
    // One refusal speaks for the whole file system.
    may_share_ = may_share_ && ioctl(copy.get(), FICLONE, file.get()) == 0;
    if (!may_share_ || !relocation_.from.empty()) {
      RETURN_IF_ERROR(CopyData(entry, file.get(), copy.get()));
    }
    return CopyModeAndTimes(entry, copy.get());
  }

  absl::Status CopyData(const Folder::Entry& entry, int file, int copy) {
    const off_t size = entry.info.st_size;
    const bool has_holes = entry.info.st_blocks * 512 < size;
    if (has_holes && ftruncate(copy, size) != 0) return CannotCopy(entry);
    for (off_t start = 0, end = size; start < size; start = end) {
      if (has_holes) {
        start = lseek(file, start, SEEK_DATA);
        if (start < 0) return errno == ENXIO ? absl::OkStatus() : CannotCopy(entry);
        end = lseek(file, start, SEEK_HOLE);
      }
      if (end < 0) return CannotCopy(entry);
      RETURN_IF_ERROR(CopyRange(entry, file, copy, start, end));
    }
    return absl::OkStatus();
  }

  // The tail of each piece is carried into the next, where a path that was cut in two is whole.
  absl::Status CopyRange(const Folder::Entry& entry, int file, int copy, off_t offset, off_t end) {
    size_t carried = 0;
    while (offset < end) {
      const size_t wanted = std::min<size_t>(buffer_.size() - carried, end - offset);
      const ssize_t count = pread(file, buffer_.data() + carried, wanted, offset);
      if (count <= 0) return CannotCopy(entry);
      const size_t filled = carried + count;
      const off_t piece_start = offset - static_cast<off_t>(carried);
      if (Relocate(filled) || !may_share_) {
        if (piece_start > 0 && lseek(copy, piece_start, SEEK_SET) < 0) return CannotCopy(entry);
        RETURN_IF_ERROR(WriteAll(copy, absl::string_view(buffer_.data(), filled)));
      }
      offset += count;
      carried = std::min(filled, relocation_.from.size());
      std::memmove(buffer_.data(), buffer_.data() + filled - carried, carried);
    }
    return absl::OkStatus();
  }

  // In the first `size` bytes of the buffer. Says whether they changed.
  bool Relocate(size_t size) {
    const auto& [from, to] = relocation_;
    if (from.empty()) return false;
    bool changed = false;
    char* const end = buffer_.data() + size;
    for (char* at = buffer_.data();
         (at = static_cast<char*>(memmem(at, end - at, from.data(), from.size()))) != nullptr;) {
      at = std::ranges::copy(to, at).out;
      changed = true;
    }
    return changed;
  }

  const Relocation& relocation_;
  std::string buffer_ = std::string(kBufferBytes, '\0');
  bool may_share_ = true;
  int64_t footprint_ = 0;
};

}  // namespace

absl::StatusOr<int64_t> CopyFolder(const Folder& source, const std::filesystem::path& target,
                                   const Relocation& relocation) {
  if (relocation.from.size() != relocation.to.size()) {
    return absl::InternalError(
        absl::StrCat("cannot relocate ", relocation.from, " to ", relocation.to));
  }
  ASSIGN_OR_RETURN(const UniqueFd folder, OpenFolderAt(AT_FDCWD, target, 0));
  Copier copier(relocation);
  RETURN_IF_ERROR(copier.CopyContent(source, folder.get()));
  return copier.footprint();
}

}  // namespace fixrunner::executor
