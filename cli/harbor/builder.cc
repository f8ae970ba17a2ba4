#include "cli/harbor/builder.h"

#include <fcntl.h>
#include <re2/re2.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <nlohmann/json.hpp>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "absl/time/clock.h"
#include "api/rules/image_name.h"
#include "cli/harbor/dockerfile.h"
#include "common/ids.h"
#include "common/lenient_json.h"
#include "common/spawn.h"
#include "common/status.h"
#include "common/subprocess.h"
#include "common/text.h"

namespace fixrunner::cli {
namespace {

namespace fs = std::filesystem;

constexpr uintmax_t kMaxBuildLogBytes = 64 << 20;
constexpr size_t kMaxBuildCauseBytes = 300;
// For buildah to end its step and remove its container.
constexpr absl::Duration kTimeToTidy = absl::Seconds(20);

std::string VariableOrEmpty(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

// Debian has runc in /usr/sbin, which is not on a user's PATH.
std::string PathOfBuilder() { return VariableOrEmpty("PATH") + ":/usr/sbin"; }

bool IsInFolders(const std::string& folders, const char* program) {
  const std::vector<std::string> list = absl::StrSplit(folders, ':', absl::SkipEmpty());
  return std::ranges::any_of(
      list, [&](const fs::path& folder) { return access((folder / program).c_str(), X_OK) == 0; });
}

// ABORTED: it was stopped. Otherwise gives whether it succeeded.
absl::StatusOr<bool> AwaitBuild(pid_t pid, absl::Duration timeout, const fs::path& log) {
  absl::Time deadline = absl::Now() + timeout;
  absl::Status stopped;
  int status = 0;
  while (waitpid(pid, &status, WNOHANG) == 0) {
    std::error_code error;
    const bool is_late = absl::Now() > deadline;
    if (!stopped.ok()) {
      if (is_late) kill(-pid, SIGKILL);
    } else if (is_late || (fs::file_size(log, error) > kMaxBuildLogBytes && !error)) {
      stopped = absl::AbortedError(
          is_late ? absl::StrCat("it took over ", absl::ToDoubleSeconds(timeout),
                                 " s (environment.build_timeout_sec)")
                  : absl::StrCat("it printed over ", kMaxBuildLogBytes >> 20, " MiB"));
      kill(pid, SIGTERM);
      deadline = absl::Now() + kTimeToTidy;
    }
    absl::SleepFor(absl::Milliseconds(20));
  }
  RETURN_IF_ERROR(stopped);
  return WIFEXITED(status) && WEXITSTATUS(status) == 0;
}

std::string CauseInBuildLog(const std::string& log) {
  if (absl::StrContains(log, "cgroups in hybrid mode not supported")) {
    return "crun does not run on this machine's cgroups; install runc, and set "
           "BUILDAH_RUNTIME=runc";
  }
  const size_t error = log.rfind("Error: ");
  absl::string_view said = absl::StripAsciiWhitespace(log);
  said = error == log.npos ? said.substr(said.rfind('\n') + 1)
                           : absl::string_view(log).substr(error + strlen("Error: "));
  std::string cause = ToValidUtf8(said);
  absl::RemoveExtraAsciiWhitespace(&cause);
  // A step may be long, and what became of it follows it.
  RE2::Replace(&cause, R"(^(building at STEP ".{120}).{10,}(": ))", R"(\1…\2)");
  return cause.empty() ? "buildah failed, and gave no cause"
                       : Shortened(cause, kMaxBuildCauseBytes);
}

}  // namespace

std::string Builder::MissingTool() {
  const std::string path = VariableOrEmpty("PATH");
  if (!IsInFolders(path, "buildah")) return "buildah";
  if (!IsInFolders(path, "setpriv")) return "util-linux's setpriv";
  const bool has_runtime = VariableOrEmpty("BUILDAH_ISOLATION") == "chroot" ||
                           !VariableOrEmpty("BUILDAH_RUNTIME").empty() ||
                           IsInFolders(PathOfBuilder(), "runc") ||
                           IsInFolders(PathOfBuilder(), "crun");
  return has_runtime ? "" : "runc or crun";
}

absl::StatusOr<Builder> Builder::Open(const fs::path& parent) {
  ASSIGN_OR_RETURN(TempFolder scratch, TempFolder::Create(parent));
  Builder builder(std::move(scratch));
  builder.environment_["PATH"] = PathOfBuilder();
  RETURN_IF_ERROR(builder.LendMachineSettings());
  RETURN_IF_ERROR(builder.ResolveNamesAsDockerDoes());
  return builder;
}

absl::Status Builder::LendMachineSettings() {
  ASSIGN_OR_RETURN(const ToolResult printed,
                   RunTool({.argv = {ProgramFolder() / "fixrunner-executor", "--build-settings"},
                            .environment = CurrentEnvironment()}));
  const auto settings = nlohmann::json::parse(printed.out, nullptr, /*allow_exceptions=*/false);
  if (!settings.is_object()) {
    return absl::InternalError("cannot read the machine's registry settings: " + printed.err);
  }
  for (const auto& [name, value] : settings.at("variables").get<KeyValues>()) {
    arguments_.push_back(name);
    flags_.push_back(absl::StrCat("--build-arg=", name, "=", value));
  }
  auto mounts = settings.at("mounts").get<KeyValues>();
  for (const auto& [seen, text] : settings.at("files").get<KeyValues>()) {
    mounts[seen] = scratch_.path() / fs::path(seen).filename();
    RETURN_IF_ERROR(WriteFile(mounts[seen], text));
  }
  for (const auto& [seen, own] : mounts) {
    flags_.push_back(absl::StrCat("--volume=", own, ":", seen, ":ro"));
  }
  return absl::OkStatus();
}

// To Docker, `golang:1.22` is on Docker Hub. To buildah it is nowhere, unless it has been told.
absl::Status Builder::ResolveNamesAsDockerDoes() {
  std::string own;
  for (const std::string& file : {VariableOrEmpty("CONTAINERS_REGISTRIES_CONF"),
                                  VariableOrEmpty("HOME") + "/.config/containers/registries.conf",
                                  std::string("/etc/containers/registries.conf")}) {
    const absl::StatusOr<std::string> text = ReadFile(file);
    if (!text.ok()) continue;
    own = *text;
    break;
  }
  if (RE2::PartialMatch(own, R"((?m)^\s*(unqualified-search-registries|\[registries\.))")) {
    return absl::OkStatus();
  }
  const fs::path file = scratch_.path() / "registries.conf";
  environment_["CONTAINERS_REGISTRIES_CONF"] = file;
  return WriteFile(file, "unqualified-search-registries = [\"docker.io\"]\n" + own);
}

bool Builder::CanHave(const std::string& image) const {
  const absl::StatusOr<ImageName> name = ParseImageName(image);
  if (!name.ok()) return false;
  if (!name->path.empty()) {
    std::error_code ignored;
    return fs::exists(name->path, ignored) ||
           fs::exists(name->path.substr(0, name->path.find(':')), ignored);
  }
  const bool is_loopback =
      RE2::FullMatch(name->registry, R"((localhost|127(\.\d+){3}|\[::1\])(:\d+)?)");
  // Of buildah's commands, only this one reads an image and leaves its layers where they are.
  const std::string list = "fixrunner-" + RandomHex(8);
  const absl::StatusOr<ToolResult> made = RunTool(
      {.argv = {"buildah", "manifest", "create",
                is_loopback ? "--tls-verify=false" : "--tls-verify", list,
                absl::StrCat("docker://", name->registry, "/", name->repository, name->version)},
       .environment = environment_});
  RunTool({.argv = {"buildah", "manifest", "rm", list}, .environment = environment_}).IgnoreError();
  return made.ok() && made->exit_code == 0;
}

absl::Status Builder::Build(const std::string& dockerfile, const fs::path& context,
                            absl::Duration timeout, const fs::path& layout,
                            const fs::path& log) const {
  const fs::path file = scratch_.path() / "Dockerfile";
  RETURN_IF_ERROR(WriteFile(file, ForBuilder(dockerfile, arguments_)));
  // Only Docker's format has SHELL. The proxy's variables may hold a password.
  std::vector<std::string> argv = {
      "setpriv",        "--pdeathsig=TERM",   "buildah",       "build", "--format=docker",
      "--network=host", "--http-proxy=false", "--pull=missing"};
  argv.insert(argv.end(), flags_.begin(), flags_.end());
  // A relative path, since a colon in it would begin the tag.
  argv.insert(argv.end(), {"--file=" + file.string(),
                           "--tag=oci:" + layout.filename().string() + ":latest", context});

  UniqueFd streams[3];
  ASSIGN_OR_RETURN(streams[STDIN_FILENO], OpenFile("/dev/null", O_RDONLY));
  ASSIGN_OR_RETURN(streams[STDOUT_FILENO], OpenFile(log, O_WRONLY | O_CREAT | O_TRUNC | O_APPEND));
  ASSIGN_OR_RETURN(streams[STDERR_FILENO], OpenFile(log, O_WRONLY | O_APPEND));
  ASSIGN_OR_RETURN(const pid_t pid, Spawn(argv, streams, environment_, layout.parent_path()));
  ASSIGN_OR_RETURN(const bool is_built, AwaitBuild(pid, timeout, log));
  return is_built ? absl::OkStatus()
                  : absl::AbortedError(CauseInBuildLog(ReadFile(log).value_or("")));
}

}  // namespace fixrunner::cli
