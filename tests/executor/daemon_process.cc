#include "tests/executor/daemon_process.h"

#include <fcntl.h>
#include <grp.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <stdexcept>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "common/ids.h"
#include "executor/files/untrusted.h"

namespace fixrunner::executor {
namespace {

namespace fs = std::filesystem;

constexpr uid_t kNobody = 65534;

void GiveToNobody(const fs::path& path) {
  if (chown(path.c_str(), kNobody, kNobody) != 0) throw std::runtime_error("cannot chown");
}

bool BecomeNobody() {
  return setgroups(0, nullptr) == 0 && setgid(kNobody) == 0 && setuid(kNobody) == 0;
}

bool MountVolume(const char* path, const char* options) {
  return unshare(CLONE_NEWNS) == 0 &&
         mount(nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr) == 0 &&
         mount("tmpfs", path, "tmpfs", 0, options) == 0;
}

// That file of each process.
std::vector<std::string> ProcFiles(const char* name) {
  std::vector<std::string> texts;
  for (const fs::directory_entry& entry : fs::directory_iterator("/proc")) {
    if (std::isdigit(entry.path().filename().native().front()) == 0) continue;
    if (const auto text = ReadFile(entry.path() / name); text.ok()) texts.push_back(*text);
  }
  return texts;
}

}  // namespace

void Must(const absl::Status& status) {
  if (!status.ok()) throw std::runtime_error(status.ToString());
}

Installation::Installation(bool as_nobody)
    : folder_(fs::temp_directory_path() / ("executor-test-" + RandomHex(6))),
      as_nobody_(as_nobody) {
  Must(MakePrivateFolder(folder_));
  if (as_nobody_) GiveToNobody(folder_);
  Write("bin/fixrunner-executor", Must(ReadFile(EXECUTOR_PROGRAM)), 0755);
  Write("libexec/fixrunner-launcher", Must(ReadFile(LAUNCHER_PROGRAM)), 0755);
  Write("libexec/fixrunner-guest", Must(ReadFile(GUEST_PROGRAM)), 0755);
}

Installation::~Installation() { RemoveAt(AT_FDCWD, folder_).IgnoreError(); }

fs::path Installation::Write(const std::string& name, const std::string& content, int mode) const {
  fs::path path = folder_ / name;
  fs::create_directories(path.parent_path());
  Must(WriteFile(path, content, mode));
  for (fs::path part = path; as_nobody_ && part != folder_; part = part.parent_path()) {
    GiveToNobody(part);
  }
  return path;
}

DaemonProcess::DaemonProcess(const Installation& installation, const KeyValues& settings,
                             int volume_mb)
    : log_(installation.folder() / ("log-" + RandomHex(4))) {
  const fs::path& folder = installation.folder();
  const fs::path root = installation.root();
  KeyValues environment = settings;
  environment.insert({{"PATH", "/usr/bin:/bin"},
                      {"HOME", folder / "home"},
                      {"FIXRUNNER_HOME", folder / "data"},
                      {"WORKSPACE_ROOT", root},
                      {"TOOLCHAIN_DOWNLOADS", "off"},
                      {"EXECUTOR_LISTEN", absl::StrCat("unix:", folder.native(), "/socket")}});
  for (const auto& [name, value] : CurrentEnvironment()) {
    if (name == "ASAN_OPTIONS" || name == "UBSAN_OPTIONS") environment.emplace(name, value);
  }
  std::vector<std::string> variables;
  for (const auto& [name, value] : environment) variables.push_back(absl::StrCat(name, "=", value));
  std::vector<char*> pointers;
  for (std::string& variable : variables) pointers.push_back(variable.data());
  pointers.push_back(nullptr);
  const std::string program = folder / "bin/fixrunner-executor";
  const std::string volume = absl::StrCat("size=", volume_mb, "m");
  if (volume_mb > 0) fs::create_directories(root);

  // Its standard input never ends, as a terminal's would not.
  int output[2];
  int input[2];
  if (pipe2(output, O_CLOEXEC) != 0 || pipe(input) != 0) throw std::runtime_error("no pipe");
  const UniqueFd log = Must(OpenFile(log_, O_WRONLY | O_CREAT));
  pid_ = fork();
  if (pid_ == 0) {
    if (dup2(input[0], 0) == 0 && dup2(output[1], 1) == 1 && dup2(log.get(), 2) == 2 &&
        chdir(folder.c_str()) == 0 &&
        (volume_mb == 0 || MountVolume(root.c_str(), volume.c_str())) &&
        (!installation.as_nobody() || BecomeNobody()) && prctl(PR_SET_PDEATHSIG, SIGKILL) == 0) {
      execle(program.c_str(), program.c_str(), nullptr, pointers.data());
    }
    _exit(127);
  }
  for (const int end : {output[1], input[0], input[1]}) close(end);
  const UniqueFd announcement(output[0]);
  address_ = std::string(absl::StripPrefix(ReadLine(announcement.get()), "listening on "));
}

DaemonProcess::~DaemonProcess() {
  if (pid_ > 0) Stop(SIGINT);
}

std::string DaemonProcess::Log() const { return Must(ReadFile(log_)); }

int64_t DaemonProcess::PeakMemoryKb() const {
  const std::string status = Must(ReadFile(absl::StrCat("/proc/", pid_, "/status")));
  return std::stoll(status.substr(status.find("VmHWM:") + 6));
}

int DaemonProcess::Stop(int signal) {
  kill(pid_, signal);
  int status = 0;
  waitpid(std::exchange(pid_, -1), &status, 0);
  return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

std::string ReadLine(int fd) {
  std::string line;
  for (char next = 0; read(fd, &next, 1) == 1 && next != '\n';) line += next;
  return line;
}

bool CanMountVolumes() {
  const std::string folder = fs::temp_directory_path();
  const pid_t pid = fork();
  if (pid == 0) _exit(MountVolume(folder.c_str(), "size=1m") ? 0 : 1);
  int status = 0;
  return waitpid(pid, &status, 0) == pid && status == 0;
}

std::vector<std::string> ProcessesWith(const std::string& text) {
  std::vector<std::string> lines = ProcFiles("cmdline");
  std::erase_if(lines, [&](const std::string& line) { return line.find(text) == line.npos; });
  return lines;
}

int CountChildren(pid_t parent) {
  int count = 0;
  for (const std::string& status : ProcFiles("status")) {
    if (status.find(absl::StrCat("\nPPid:\t", parent, "\n")) != std::string::npos) ++count;
  }
  return count;
}

}  // namespace fixrunner::executor
