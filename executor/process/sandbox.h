#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "executor/files/folder.h"
#include "executor/machine/mount.h"

namespace fixrunner::executor {

// Paths that are the same in every sandbox.
inline constexpr char kSandboxWorkspace[] = "/workspace";
inline constexpr char kSandboxTmp[] = "/tmp";
inline constexpr char kSandboxThrowaway[] = "/var/cache/fixrunner";
inline constexpr char kSandboxProxy[] = "/run/fixrunner/proxy";

struct ImageUser {
  unsigned id = 0;
  unsigned group_id = 0;
};

// What one command's sandbox is made of.
struct Sandbox {
  std::filesystem::path bubblewrap;
  std::string seccomp_filter;
  // Shown at kSandboxWorkspace: bound if there is one, else as an overlay.
  Layers layers;
  // A new, empty folder on the layers' file system. It takes /tmp and whatever else goes with the
  // command, so no mount point is ever made in what an earlier command left.
  std::filesystem::path private_folder;
  // What is shown of the machine.
  std::vector<Mount> mounts;
  bool shares_network = false;
  // For an install: the InstallProxy's folder. It also gets kSandboxThrowaway.
  std::filesystem::path proxy_folder;
  // Set if the layers are an image's. They are then the root, with its /tmp, and can be written.
  std::optional<ImageUser> image_user;
};

// A program to start, and the files that it inherits.
struct Invocation {
  std::vector<std::string> argv;
  // Their descriptors are numbered from the `first_fd` that was given.
  std::vector<UniqueFd> files;
  // The program loads, and then waits until this is closed.
  UniqueFd gate;
  // To be made before that.
  std::vector<std::filesystem::path> folders;
  // In an image: the paths to give ClearMountPoints before that.
  std::vector<std::filesystem::path> mount_points;
};

// The bubblewrap command that runs `launcher` in the sandbox.
absl::StatusOr<Invocation> PrepareSandbox(const Sandbox& sandbox,
                                          const std::filesystem::path& launcher, int first_fd);

// Bubblewrap follows symlinks on the way to a mount point while it can still write the machine's
// files. So this leaves none there, whether the image or an earlier command made them.
absl::Status ClearMountPoints(const Layers& layers,
                              const std::vector<std::filesystem::path>& paths);

// Root owns the device files that a sandbox shows, and needs no capability to change their modes.
// This gives the calling thread, and those it starts, a mount namespace whose /dev is read-only,
// which devices do not mind. It does nothing for another user.
absl::Status ProtectDevicesFromRoot();

// An anonymous file with this content, positioned at its start.
absl::StatusOr<UniqueFd> MemoryFile(absl::string_view content);

}  // namespace fixrunner::executor
