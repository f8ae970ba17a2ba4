#include "executor/images/confined.h"

#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>

#include "common/status.h"
#include "common/text.h"
#include "executor/machine/host_files.h"

namespace fixrunner::executor {

namespace fs = std::filesystem;

absl::StatusOr<UniqueFd> OpenInRoot(int root, const fs::path& path, int flags) {
  open_how how = {.flags = static_cast<unsigned>(flags | O_CLOEXEC),
                  .resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS};
  const char* name = path.empty() ? "." : path.c_str();
  while (true) {
    UniqueFd file(static_cast<int>(syscall(SYS_openat2, root, name, &how, sizeof how)));
    if (file.valid()) return file;
    // A rename anywhere on the machine makes the kernel unsure of a `..`.
    if (errno != EAGAIN) return ErrnoError(absl::StrCat("cannot open ", Quoted(path.native())));
  }
}

fs::path ResolveInRoot(int root, const fs::path& path) {
  fs::path resolved = "/";
  const fs::path outside = RealPath(PathOfOpen(root));
  for (const fs::path& part : ("/" / path).lexically_normal().relative_path()) {
    if (part.empty()) continue;
    resolved /= part;
    if (const auto found = OpenInRoot(root, resolved, O_PATH); found.ok()) {
      const fs::path inner = RealPath(PathOfOpen(found->get())).lexically_relative(outside);
      resolved = inner == "." ? "/" : "/" / inner;
    }
  }
  return resolved;
}

fs::path PathOfOpen(int file) { return absl::StrCat("/proc/self/fd/", file); }

}  // namespace fixrunner::executor
