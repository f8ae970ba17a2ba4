#pragma once

#include <sys/stat.h>

#include <atomic>
#include <cstdint>
#include <filesystem>
#include <string>

#include "absl/status/statusor.h"
#include "executor/images/blob.h"

namespace fixrunner::executor {

// An unpacked layer is its archive's files as they are, whiteouts included, with two marks.
// The mode bit, which Linux ignores there, of a folder that only the paths of other entries imply:
inline constexpr mode_t kImpliedFolder = S_ISUID;
// And, before its name, a hard link to a lower layer's file, kept as a symlink:
inline constexpr char kLinkToLower[] = ".wh..link.";

// What one image may still take. Safe to use from any thread.
class ImageRoom {
 public:
  explicit ImageRoom(int64_t limit_mb) : limit_mb_(limit_mb), left_(limit_mb << 20) {}
  // OUT_OF_RANGE names the setting.
  absl::Status Take(int64_t bytes);
  // Another, with nothing taken.
  ImageRoom Whole() const { return ImageRoom(limit_mb_); }

 private:
  const int64_t limit_mb_;
  std::atomic<int64_t> left_;
};

struct Unpacked {
  // Of the tar archive, without its compression.
  std::string digest;
  int64_t footprint = 0;
};

// Writes a tar archive, compressed or not, into the empty `folder` and nowhere else, and reads the
// blob to its end. Owners, devices, pipes, set-id bits and extended attributes are left out.
//   DATA_LOSS         it is no whole archive.
//   INVALID_ARGUMENT  an entry leads outside.
absl::StatusOr<Unpacked> UnpackArchive(BlobReader& blob, const std::filesystem::path& folder,
                                       ImageRoom& room);

}  // namespace fixrunner::executor
