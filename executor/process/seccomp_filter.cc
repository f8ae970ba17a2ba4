#include "executor/process/seccomp_filter.h"

#include <sched.h>
#include <seccomp.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>
#include <memory>
#include <optional>
#include <vector>

#include "absl/strings/str_cat.h"
#include "common/files.h"
#include "common/status.h"

namespace fixrunner::executor {
namespace {

// clang-format off
constexpr const char* kForbidden[] = {
    // Namespaces and mounts.
    "setns", "mount", "umount2", "pivot_root", "chroot", "open_tree", "move_mount", "fsopen",
    "fsconfig", "fsmount", "fspick", "mount_setattr", "open_by_handle_at",
    // Other processes' descriptors. Debuggers and sanitizers need ptrace, which reaches only the
    // command's own processes: the launcher is undumpable.
    "pidfd_getfd",
    // Keyrings, which no namespace divides.
    "add_key", "keyctl", "request_key",
    // Large attack surfaces, and the machine's administration.
    "bpf", "perf_event_open", "userfaultfd", "fanotify_init", "syslog", "acct", "quotactl",
    "swapon", "swapoff", "reboot", "kexec_load", "kexec_file_load", "init_module", "finit_module",
    "delete_module",
};
// clang-format on

// A filter cannot see what these are asked to do. Told that they do not exist, the C library and
// libuv use the older calls.
constexpr const char* kHidden[] = {"clone3", "io_uring_setup", "io_uring_enter",
                                   "io_uring_register"};

constexpr const char* kFeignedForRoot[] = {"chown",     "fchown",    "lchown",   "fchownat",
                                           "setuid",    "setgid",    "setreuid", "setregid",
                                           "setresuid", "setresgid", "setgroups"};

struct Rule {
  const char* call;
  int error;
  std::optional<scmp_arg_cmp> condition;
};

std::vector<Rule> Rules(bool for_root) {
  std::vector<Rule> rules;
  for (const char* call : kFeignedForRoot) {
    if (for_root) rules.push_back({call, 0});
  }
  for (const char* call : kForbidden) rules.push_back({call, EPERM});
  for (const char* call : kHidden) rules.push_back({call, ENOSYS});
  // Every other kind of namespace needs a capability, which only a new user namespace would give.
  for (const char* call : {"clone", "unshare"}) {
    rules.push_back({call, EPERM, {{0, SCMP_CMP_MASKED_EQ, CLONE_NEWUSER, CLONE_NEWUSER}}});
  }
  // Typing into a terminal. The kernel reads only the low half of the request.
  for (const scmp_datum_t request : {TIOCSTI, TIOCLINUX}) {
    rules.push_back({"ioctl", EPERM, {{1, SCMP_CMP_MASKED_EQ, 0xffffffff, request}}});
  }
  // Some rare socket families, such as a virtual machine's, ignore network namespaces.
  rules.push_back({"socket", EAFNOSUPPORT, {{0, SCMP_CMP_GT, AF_NETLINK}}});
  for (scmp_datum_t family = AF_INET + 1; family < AF_NETLINK; ++family) {
    if (family != AF_INET6) rules.push_back({"socket", EAFNOSUPPORT, {{0, SCMP_CMP_EQ, family}}});
  }
  return rules;
}

// libseccomp returns a negated errno.
absl::Status Check(int result, absl::string_view step) {
  if (result == 0) return absl::OkStatus();
  errno = -result;
  return ErrnoError(absl::StrCat("cannot build the seccomp filter: ", step));
}

}  // namespace

absl::StatusOr<std::string> BuildSeccompFilter(bool for_root) {
  const std::unique_ptr<void, void (*)(scmp_filter_ctx)> filter(seccomp_init(SCMP_ACT_ALLOW),
                                                                seccomp_release);
  RETURN_IF_ERROR(
      Check(seccomp_attr_set(filter.get(), SCMP_FLTATR_ACT_BADARCH, SCMP_ACT_ERRNO(ENOSYS)),
            "other architectures"));
  // As a binary tree. At each load, the kernel runs the filter once for every system call there is.
  RETURN_IF_ERROR(Check(seccomp_attr_set(filter.get(), SCMP_FLTATR_CTL_OPTIMIZE, 2), "layout"));
  for (const Rule& rule : Rules(for_root)) {
    RETURN_IF_ERROR(Check(
        seccomp_rule_add_array(filter.get(), SCMP_ACT_ERRNO(rule.error),
                               seccomp_syscall_resolve_name(rule.call), rule.condition ? 1 : 0,
                               rule.condition ? &*rule.condition : nullptr),
        rule.call));
  }
  const UniqueFd file(memfd_create("seccomp", MFD_CLOEXEC));
  RETURN_IF_ERROR(Check(seccomp_export_bpf(filter.get(), file.get()), "export"));
  lseek(file.get(), 0, SEEK_SET);
  return ReadAll(file.get());
}

}  // namespace fixrunner::executor
