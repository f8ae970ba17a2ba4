#pragma once

#include <filesystem>
#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace fixrunner {

// Owns a file descriptor.
class UniqueFd {
 public:
  UniqueFd() = default;
  explicit UniqueFd(int fd) : fd_(fd) {}
  UniqueFd(UniqueFd&& other) noexcept : fd_(other.Release()) {}
  UniqueFd& operator=(UniqueFd&& other) noexcept {
    Reset(other.Release());
    return *this;
  }
  ~UniqueFd() { Reset(); }

  int get() const { return fd_; }
  bool valid() const { return fd_ >= 0; }
  int Release() { return std::exchange(fd_, -1); }
  void Reset(int fd = -1);

 private:
  int fd_ = -1;
};

// open(2) with O_CLOEXEC.
absl::StatusOr<UniqueFd> OpenFile(const std::filesystem::path& path, int flags, int mode = 0600);

absl::StatusOr<std::string> ReadAll(int fd);
absl::Status WriteAll(int fd, absl::string_view data);
absl::StatusOr<std::string> ReadFile(const std::filesystem::path& path);
// Creates or truncates it.
absl::Status WriteFile(const std::filesystem::path& path, absl::string_view data, int mode = 0644);

// Makes the folder and its parents. Those that it makes get mode 0700.
absl::Status MakePrivateFolder(const std::filesystem::path& path);

// An exclusive lock, held until the descriptor closes. FAILED_PRECONDITION: someone else holds it.
absl::StatusOr<UniqueFd> TryLockFile(const std::filesystem::path& path);

// The folder of the running program.
std::filesystem::path ProgramFolder();

// A new private folder, removed with its content on destruction.
class TempFolder {
 public:
  static absl::StatusOr<TempFolder> Create(const std::filesystem::path& parent);
  TempFolder(TempFolder&& other) noexcept : path_(std::exchange(other.path_, {})) {}
  ~TempFolder();

  const std::filesystem::path& path() const { return path_; }

 private:
  explicit TempFolder(std::filesystem::path path) : path_(std::move(path)) {}
  std::filesystem::path path_;  // Empty once moved from.
};

}  // namespace fixrunner
