#include "tests/executor/conformance.h"

#include <unistd.h>

#include <random>
#include <stdexcept>
#include <thread>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "common/ids.h"

namespace fixrunner::executor {

namespace fs = std::filesystem;

std::ostream& operator<<(std::ostream& out, const Mode& mode) { return out << mode.name; }

std::vector<Mode> AllModes() {
  std::vector<Mode> modes;
  for (const Mode& mode : {Mode{"plain", {{"LOCAL_ISOLATION", "none"}}},
                           Mode{"sandbox_overlay", {{"LOCAL_FORKS", "overlay"}}},
                           Mode{"sandbox_copy", {{"LOCAL_FORKS", "copy"}}}}) {
    modes.push_back(mode);
    if (geteuid() == 0) modes.push_back({mode.name + "_as_nobody", mode.settings, true});
  }
  modes.push_back(
      {.name = "tensorlake", .settings = {{"RUNNER_DEFAULT", "tensorlake"}}, .remote = true});
  return modes;
}

std::vector<Mode> ModesOf(const std::string& prefix) {
  std::vector<Mode> modes = AllModes();
  std::erase_if(modes, [&](const Mode& mode) { return !mode.name.starts_with(prefix); });
  return modes;
}

void Conformance::SetUp() {
  sleep_seconds_ = absl::StrCat("900.", std::random_device()(), getpid());
  Restart();
  const std::string refusal = Must(client_->Describe()).runners(0).refusal();
  if (refusal.empty()) return;
  ASSERT_NE(CurrentEnvironment()["CI"], "true") << refusal;
  GTEST_SKIP() << refusal;
}

void Conformance::Restart(KeyValues settings, int volume_mb) {
  client_.reset();
  daemon_.reset();
  settings.insert(GetParam().settings.begin(), GetParam().settings.end());
  settings.insert({"LEASE_SECONDS", "600"});
  if (GetParam().remote) {
    if (!stand_in_ || volume_mb > 0)
      stand_in_.emplace(installation_.folder() / "service", volume_mb);
    volume_mb = 0;
    settings.insert(stand_in_->settings().begin(), stand_in_->settings().end());
  }
  daemon_.emplace(installation_, settings, volume_mb);
  if (daemon_->address().empty()) throw std::runtime_error(daemon_->Log());
  client_.emplace(daemon_->address());
}

std::string Conformance::NewWorkspace(const std::vector<File>& files) {
  std::string workspace = Must(client_->Create()).lease().id();
  if (!files.empty()) Must(client_->Upload(workspace, files));
  return workspace;
}

std::string Conformance::Fork(const std::string& snapshot) {
  return Must(client_->Create(snapshot)).lease().id();
}

std::string Conformance::ForkWith(const std::vector<File>& files, const std::string& script) {
  const std::string workspace = NewWorkspace(files);
  if (!script.empty()) Output(workspace, script);
  const std::string snapshot = Must(client_->Snapshot(workspace));
  std::string fork = Fork(snapshot);
  Must(client_->Release(snapshot));
  return fork;
}

v1::ExecuteRequest Conformance::Request(const std::string& workspace,
                                        std::vector<std::string> argv) {
  v1::ExecuteRequest request;
  request.set_workspace_id(workspace);
  request.mutable_argv()->Add(argv.begin(), argv.end());
  request.set_timeout_ms(120'000);
  return request;
}

v1::ExecuteRequest Conformance::Script(const std::string& workspace, const std::string& script) {
  return Request(workspace, {"sh", "-ec", script});
}

std::string Conformance::Output(const std::string& workspace, const std::string& script) {
  const Ran ran = Run(Script(workspace, script));
  if (ran.exit.outcome() != v1::OUTCOME_EXITED || ran.exit.code() != 0) {
    throw std::runtime_error(
        absl::StrCat(script, ": ", ran.exit.ShortDebugString(), ": ", ran.err));
  }
  return ran.out;
}

File Conformance::Subject() {
  return {"subject", Must(ReadFile(SUBJECT_PROGRAM)), v1::FILE_KIND_EXECUTABLE};
}

std::vector<std::string> Conformance::Leftovers() const {
  const fs::path root = fs::canonical(installation_.root());
  std::vector<std::string> found = Sleepers();
  for (const std::string& line : ProcessesWith(installation_.folder() / "libexec")) {
    found.push_back(line);
  }
  if (CountChildren(daemon_->pid()) > 0) found.emplace_back("a child of the executor");
  if (Must(ReadFile(absl::StrCat("/proc/", daemon_->pid(), "/mountinfo"))).find(root) !=
      std::string::npos) {
    found.emplace_back("a mount");
  }
  const auto add_content = [&](const fs::path& folder, const std::string& prefix) {
    std::error_code error;
    for (const fs::path& path : fs::directory_iterator(folder, error)) {
      if (path.filename().native().starts_with(prefix)) found.push_back(path);
    }
  };
  add_content(root / "live", "");
  add_content(root / "trash", "");
  if (stand_in_) add_content(stand_in_->disks(), "");
  const std::string cgroup_parents = Must(ReadFile(root / "executor.lock"));
  for (const absl::string_view parent : absl::StrSplit(cgroup_parents, '\n', absl::SkipEmpty())) {
    add_content(std::string(parent),
                "fixrunner-" + Digest().Add(root.native()).Hex().substr(0, 12));
  }
  return found;
}

bool Eventually(const std::function<bool()>& condition) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(60);
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
  return true;
}

}  // namespace fixrunner::executor
