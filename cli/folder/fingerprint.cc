#include "cli/folder/fingerprint.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>

#include "common/files.h"
#include "common/status.h"

namespace fixrunner::cli {
namespace {

constexpr size_t kPieceBytes = 128 << 10;

}  // namespace

absl::StatusOr<absl::string_view> ReadPiece(int fd, absl::Span<char> buffer) {
  size_t filled = 0;
  while (filled < buffer.size()) {
    const ssize_t size = read(fd, buffer.data() + filled, buffer.size() - filled);
    if (size < 0) return ErrnoError("cannot read it");
    if (size == 0) break;
    filled += size;
  }
  return absl::string_view(buffer.data(), filled);
}

absl::Status ReadPieces(int folder, const std::string& path, const PieceSink& sink) {
  const auto failure = [&] { return ErrnoError("cannot read it"); };
  struct stat info{};
  if (fstatat(folder, path.c_str(), &info, AT_SYMLINK_NOFOLLOW) != 0) return failure();
  std::array<char, kPieceBytes> buffer;
  if (S_ISLNK(info.st_mode)) {
    const ssize_t size = readlinkat(folder, path.c_str(), buffer.data(), buffer.size());
    if (size < 0) return failure();
    sink(v1::FILE_KIND_SYMLINK, absl::string_view(buffer.data(), size));
    return absl::OkStatus();
  }
  if (!S_ISREG(info.st_mode)) return absl::NotFoundError("it is not a file");

  const UniqueFd file(openat(folder, path.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
  if (!file.valid()) return failure();
  const v1::FileKind kind =
      (info.st_mode & S_IXUSR) != 0 ? v1::FILE_KIND_EXECUTABLE : v1::FILE_KIND_REGULAR;
  while (true) {
    ASSIGN_OR_RETURN(const absl::string_view piece, ReadPiece(file.get(), absl::MakeSpan(buffer)));
    if (!sink(kind, piece) || piece.size() < buffer.size()) return absl::OkStatus();
  }
}

void AddPiece(Digest& fingerprint, v1::FileKind kind, absl::string_view piece) {
  fingerprint.Add(std::to_string(kind)).Add(piece);
}

}  // namespace fixrunner::cli
