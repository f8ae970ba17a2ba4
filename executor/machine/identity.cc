#include "executor/machine/identity.h"

#include <algorithm>
#include <cstdlib>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "executor/machine/host_files.h"

namespace fixrunner::executor {
namespace {

constexpr char kSandboxName[] = "fixrunner";

const char* LoginShell() {
  static const char* const shell = IsProgram("/bin/bash") ? "/bin/bash" : "/bin/sh";
  return shell;
}

// Machines differ in whether `localhost` is also ::1, which decides whether a client that tries one
// address finds a server on 127.0.0.1.
std::string OwnHosts() {
  const bool has_ipv6 = std::ranges::any_of(LinesOf("/etc/hosts"), [](const std::string& line) {
    const std::vector<std::string> words =
        absl::StrSplit(line, absl::ByAnyChar(" \t"), absl::SkipEmpty());
    return words[0] == "::1" && std::ranges::count(words, "localhost") > 0;
  });
  return absl::StrCat("127.0.0.1 localhost ", kSandboxName, "\n::1 ", has_ipv6 ? "localhost " : "",
                      "ip6-localhost ip6-loopback\n");
}

}  // namespace

std::vector<Mount> IdentityFiles(const CommandSite& site) {
  using enum Mount::Kind;
  std::vector<Mount> files = {
      {kText, "/etc/passwd",
       absl::StrCat("root:x:0:0:root:/root:/bin/sh\n", kSandboxName, ":x:", kSandboxUserId, ":",
                    kSandboxUserId, ":", kSandboxName, ":", site.home.native(), ":", LoginShell(),
                    "\nnobody:x:65534:65534::/nonexistent:/bin/false\n")},
      {kText, "/etc/group",
       absl::StrCat("root:x:0:\n", kSandboxName, ":x:", kSandboxUserId, ":\nnogroup:x:65534:\n")},
      {kText, "/etc/hostname", absl::StrCat(kSandboxName, "\n")},
      {kText, "/etc/nsswitch.conf", "passwd: files\ngroup: files\nhosts: files dns\n"},
      // Without an identity, git refuses to commit in the repositories that tests make.
      {kText, "/etc/gitconfig",
       absl::StrCat("[user]\nname = ", kSandboxName, "\nemail = ", kSandboxName, "@localhost\n")},
      {kSymlink, "/etc/mtab", "/proc/self/mounts"},
      {kSymlink, "/var/tmp", "../tmp"}};
  if (site.network == CommandNetwork::kMachine) {
    // The sandbox's own name must resolve here too.
    files.push_back({kText, "/etc/hosts",
                     absl::StrCat(absl::StrJoin(LinesOf("/etc/hosts"), "\n"), "\n127.0.0.1 ",
                                  kSandboxName, "\n")});
    files.push_back({kReadOnly, "/etc/resolv.conf", "/etc/resolv.conf"});
  } else {
    static const std::string& hosts = *new std::string(OwnHosts());
    files.push_back({kText, "/etc/hosts", hosts});
    files.push_back({kText, "/etc/resolv.conf", "nameserver 127.0.0.1\n"});
  }
  return files;
}

KeyValues IdentityVariables(const CommandSite& site) {
  const char* own = std::getenv("USER");
  const char* user = site.sandboxed || own == nullptr ? kSandboxName : own;
  return {{"USER", user}, {"LOGNAME", user}, {"SHELL", LoginShell()}};
}

}  // namespace fixrunner::executor
