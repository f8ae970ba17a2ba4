#pragma once

#include <filesystem>
#include <string>

namespace fixrunner::executor {

// The user and group of every sandboxed command, whoever runs the executor. As user 0, tools such
// as tar would try to change owners, and fail.
inline constexpr int kSandboxUserId = 1000;

// One piece of a sandbox's file system. Each kind names the bubblewrap options that make it.
struct Mount {
  enum class Kind {
    // The machine's file or folder `source`: --ro-bind-try. /dev/null hides a file.
    kReadOnly,
    // A link whose text is `source`: --symlink.
    kSymlink,
    // A file whose content is `source`: --file, or --ro-bind-data.
    kText,
    // Hides a folder that an earlier mount shows: --tmpfs.
    kEmptyFolder,
    // The machine's folder `source`, under a layer that takes all writes and goes when the command
    // ends: --overlay-src with --overlay (a new upper folder on disk) or --tmp-overlay.
    kThrowawayOverlay,
  };

  Kind kind = Kind::kReadOnly;
  // Where the command sees it.
  std::filesystem::path path;
  std::string source;

  bool operator==(const Mount&) const = default;
};

}  // namespace fixrunner::executor
