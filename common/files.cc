#include "common/files.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/status.h"

namespace fixrunner {

namespace fs = std::filesystem;

void UniqueFd::Reset(int fd) {
  if (valid()) close(fd_);
  fd_ = fd;
}

absl::StatusOr<UniqueFd> OpenFile(const fs::path& path, int flags, int mode) {
  UniqueFd file(open(path.c_str(), flags | O_CLOEXEC, mode));
  if (!file.valid()) return ErrnoError("cannot open " + path.string());
  return file;
}

absl::StatusOr<std::string> ReadAll(int fd) {
  std::string content;
  char buffer[1 << 16];
  while (true) {
    const ssize_t count = TEMP_FAILURE_RETRY(read(fd, buffer, sizeof(buffer)));
    if (count < 0) return ErrnoError("cannot read");
    if (count == 0) return content;
    content.append(buffer, count);
  }
}

absl::Status WriteAll(int fd, absl::string_view data) {
  while (!data.empty()) {
    const ssize_t count = TEMP_FAILURE_RETRY(write(fd, data.data(), data.size()));
    if (count < 0) return ErrnoError("cannot write");
    data.remove_prefix(count);
  }
  return absl::OkStatus();
}

absl::StatusOr<std::string> ReadFile(const fs::path& path) {
  ASSIGN_OR_RETURN(const UniqueFd file, OpenFile(path, O_RDONLY));
  absl::StatusOr<std::string> content = ReadAll(file.get());
  if (!content.ok()) return WithContext(content.status(), path.string());
  return content;
}

absl::Status WriteFile(const fs::path& path, absl::string_view data, int mode) {
  ASSIGN_OR_RETURN(const UniqueFd file, OpenFile(path, O_WRONLY | O_CREAT | O_TRUNC, mode));
  return WithContext(WriteAll(file.get(), data), path.string());
}

absl::Status MakePrivateFolder(const fs::path& path) {
  std::error_code error;
  if (path.empty() || fs::is_directory(path, error)) return absl::OkStatus();
  RETURN_IF_ERROR(MakePrivateFolder(path.parent_path()));
  if (mkdir(path.c_str(), 0700) == 0) return absl::OkStatus();
  const absl::Status failure = ErrnoError("cannot make the folder " + path.string());
  return fs::is_directory(path, error) ? absl::OkStatus() : failure;
}

absl::StatusOr<UniqueFd> TryLockFile(const fs::path& path) {
  ASSIGN_OR_RETURN(UniqueFd file, OpenFile(path, O_RDWR | O_CREAT));
  if (flock(file.get(), LOCK_EX | LOCK_NB) == 0) return file;
  if (errno != EWOULDBLOCK) return ErrnoError("cannot lock " + path.string());
  return FailedPrecondition("another process holds ", path.string());
}

fs::path ProgramFolder() { return fs::read_symlink("/proc/self/exe").parent_path(); }

absl::StatusOr<TempFolder> TempFolder::Create(const fs::path& parent) {
  std::string path = parent / "fixrunner-XXXXXX";
  if (mkdtemp(path.data()) == nullptr) {
    return ErrnoError("cannot make a folder in " + parent.string());
  }
  return TempFolder(path);
}

TempFolder::~TempFolder() {
  std::error_code ignored;
  if (!path_.empty()) fs::remove_all(path_, ignored);
}

}  // namespace fixrunner
