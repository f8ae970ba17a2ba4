#include "executor/process/sandbox.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "common/status.h"

namespace fixrunner::executor {
namespace {

namespace fs = std::filesystem;

constexpr char kSandboxLauncher[] = "/run/fixrunner/launcher";

bool IsSmallDataFile(const std::string& path) {
  constexpr off_t kSmall = 128 << 10;
  struct stat info;
  return stat(path.c_str(), &info) == 0 && S_ISREG(info.st_mode) && info.st_size <= kSmall &&
         (info.st_mode & S_IXUSR) == 0;
}

class Builder {
 public:
  Builder(const Sandbox& sandbox, int first_fd) : sandbox_(sandbox), first_fd_(first_fd) {}

  absl::StatusOr<Invocation> Build(const fs::path& launcher) {
    Add({sandbox_.bubblewrap});
    RETURN_IF_ERROR(WaitAtGate());
    Isolate();
    if (sandbox_.image_user) MountLayers(sandbox_.layers, "/");
    MountKernelFolders();
    MountPrivateFolders();
    for (const Mount& mount : sandbox_.mounts) RETURN_IF_ERROR(MountFromMachine(mount));
    Add({"--ro-bind", launcher, At(kSandboxLauncher)});
    if (!sandbox_.image_user) MountLayers(sandbox_.layers, kSandboxWorkspace);
    SealMemoryBackedFolders();
    Add({"--chdir", "/", kSandboxLauncher});
    return std::move(invocation_);
  }

 private:
  void Add(std::initializer_list<std::string> words) {
    invocation_.argv.insert(invocation_.argv.end(), words);
  }

  fs::path At(const fs::path& mount_point) {
    if (sandbox_.image_user) invocation_.mount_points.push_back(mount_point);
    return mount_point;
  }

  // Gives the descriptor's number there.
  std::string Pass(UniqueFd file) {
    invocation_.files.push_back(std::move(file));
    return absl::StrCat(first_fd_ + invocation_.files.size() - 1);
  }

  // Bubblewrap reads further arguments, of which there are none, to the pipe's end.
  absl::Status WaitAtGate() {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0) return ErrnoError("cannot make a pipe");
    invocation_.gate.Reset(ends[1]);
    Add({"--args", Pass(UniqueFd(ends[0]))});
    return absl::OkStatus();
  }

  // No --die-with-parent: it follows the spawning thread, and misses a sandbox that is still being
  // set up. The launcher watches its control socket instead.
  void Isolate() {
    Add({"--unshare-user", "--unshare-pid", "--unshare-ipc", "--unshare-uts", "--as-pid-1"});
    if (!sandbox_.shares_network) Add({"--unshare-net"});
    const ImageUser user = sandbox_.image_user.value_or(ImageUser{kSandboxUserId, kSandboxUserId});
    Add({"--uid", absl::StrCat(user.id), "--gid", absl::StrCat(user.group_id)});
    Add({"--hostname", "fixrunner", "--cap-drop", "ALL"});
    // Root ignores modes. This covers only the files that it owns, and so could chmod anyway.
    if (user.id == 0) Add({"--cap-add", "CAP_DAC_OVERRIDE"});
  }

  void MountKernelFolders() {
    Add({"--proc", At("/proc"), "--dev", At("/dev")});
    // The kernel's settings ask only for root's user id, which a user namespace does not change.
    if (geteuid() == 0) Add({"--remount-ro", "/proc"});
  }

  // On disk, so that they count towards the disk limit and take no memory.
  void MountPrivateFolders() {
    std::vector<const char*> paths = {"/dev/shm"};
    if (!sandbox_.image_user) paths.push_back(kSandboxTmp);
    if (!sandbox_.proxy_folder.empty()) {
      paths.push_back(kSandboxThrowaway);
      Add({"--ro-bind", sandbox_.proxy_folder, At(kSandboxProxy)});
    }
    for (const char* path : paths) Add({"--bind", NewFolder(), At(path)});
  }

  absl::Status MountFromMachine(const Mount& mount) {
    At(mount.path);
    switch (mount.kind) {
      case Mount::Kind::kReadOnly:
        ShowReadOnly(mount);
        break;
      case Mount::Kind::kSymlink:
        Add({"--symlink", mount.source, mount.path});
        break;
      case Mount::Kind::kText: {
        ASSIGN_OR_RETURN(UniqueFd text, MemoryFile(mount.source));
        ShowContent(std::move(text), mount.path);
        break;
      }
      case Mount::Kind::kEmptyFolder:
        // Too small to be of use, which is quicker than remounting it read-only.
        Add({"--perms", "0555", "--size", "1", "--tmpfs", mount.path});
        break;
      case Mount::Kind::kThrowawayOverlay:
        MountLayers({NewFolder(), mount.source}, mount.path);
        break;
    }
    return absl::OkStatus();
  }

  // Bubblewrap reads the whole mount table for each bind, so a small file is quicker to copy.
  void ShowReadOnly(const Mount& mount) {
    if (IsSmallDataFile(mount.source)) {
      if (auto file = OpenFile(mount.source, O_RDONLY); file.ok()) {
        return ShowContent(*std::move(file), mount.path);
      }
    }
    Add({"--ro-bind-try", mount.source, mount.path});
  }

  void ShowContent(UniqueFd content, const fs::path& path) {
    const bool in_bound_folder = std::ranges::any_of(sandbox_.mounts, [&](const Mount& other) {
      return other.kind == Mount::Kind::kReadOnly &&
             path.native().starts_with(other.path.native() + '/');
    });
    // Only what is made in the root becomes read-only with it.
    const bool in_root =
        path.native().starts_with("/etc/") && !in_bound_folder && !sandbox_.image_user;
    Add({in_root ? "--file" : "--ro-bind-data", Pass(std::move(content)), path});
  }

  void MountLayers(const Layers& layers, const fs::path& path) {
    if (layers.size() == 1) return Add({"--bind", layers.front(), path});
    for (size_t i = layers.size() - 1; i > 0; --i) Add({"--overlay-src", layers[i]});
    Add({"--overlay", layers.front(), NewFolder(), path});
  }

  // Each is a tmpfs that could otherwise take half of the machine's memory.
  void SealMemoryBackedFolders() {
    Add({"--remount-ro", "/dev"});
    if (!sandbox_.image_user) Add({"--remount-ro", "/"});
  }

  fs::path NewFolder() {
    std::vector<fs::path>& folders = invocation_.folders;
    return folders.emplace_back(sandbox_.private_folder / absl::StrCat(folders.size()));
  }

  const Sandbox& sandbox_;
  const int first_fd_;
  Invocation invocation_;
};

}  // namespace

absl::StatusOr<Invocation> PrepareSandbox(const Sandbox& sandbox, const fs::path& launcher,
                                          int first_fd) {
  return Builder(sandbox, first_fd).Build(launcher);
}

absl::Status ClearMountPoints(const Layers& layers, const std::vector<fs::path>& paths) {
  for (const fs::path& path : paths) {
    ASSIGN_OR_RETURN(Folder parent, Folder::Open(layers));
    for (const fs::path& part : path.parent_path().relative_path()) {
      ASSIGN_OR_RETURN(parent, parent.MakeFolder(part));
    }
    ASSIGN_OR_RETURN(const auto entry, parent.Find(path.filename()));
    if (entry && !entry->is_folder()) RETURN_IF_ERROR(parent.Remove(path.filename()));
  }
  return absl::OkStatus();
}

absl::Status ProtectDevicesFromRoot() {
  if (geteuid() != 0) return absl::OkStatus();
  if (unshare(CLONE_NEWNS) != 0 || mount(nullptr, "/", nullptr, MS_REC | MS_SLAVE, nullptr) != 0 ||
      mount(nullptr, "/dev", nullptr, MS_REMOUNT | MS_BIND | MS_RDONLY | MS_NOSUID, nullptr) != 0) {
    return ErrnoError("cannot make /dev read-only");
  }
  return absl::OkStatus();
}

absl::StatusOr<UniqueFd> MemoryFile(absl::string_view content) {
  UniqueFd file(memfd_create("fixrunner", MFD_CLOEXEC));
  if (!file.valid()) return ErrnoError("cannot make a file in memory");
  RETURN_IF_ERROR(WriteAll(file.get(), content));
  lseek(file.get(), 0, SEEK_SET);
  return file;
}

}  // namespace fixrunner::executor
