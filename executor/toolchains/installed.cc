#include "executor/toolchains/installed.h"

#include <glob.h>
#include <re2/re2.h>
#include <sys/stat.h>

#include <set>

#include "absl/strings/str_cat.h"
#include "common/subprocess.h"
#include "executor/machine/host_files.h"

namespace fixrunner::executor {
namespace {

namespace fs = std::filesystem;

std::vector<fs::path> PathsMatching(const fs::path& pattern) {
  glob_t found{};
  glob(pattern.c_str(), 0, nullptr, &found);
  std::vector<fs::path> paths(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  globfree(&found);
  return paths;
}

std::string ChangeTimeOf(const fs::path& file) {
  struct stat status{};
  stat(file.c_str(), &status);
  return absl::StrCat(status.st_ctim.tv_sec, " ", status.st_ctim.tv_nsec);
}

}  // namespace

fs::path InstalledToolchains::DefaultProgram(const ToolchainKind& kind) const {
  std::vector<fs::path> folders = machine_.toolchains().search_path();
  if (const fs::path home = account_.Folder(kind.home_variable, ""); !home.empty()) {
    folders.insert(folders.begin(), home / "bin");
  }
  folders.push_back(KitFolder() / "bin");
  for (const std::string& name : kind.programs) {
    for (const fs::path& folder : folders) {
      if (IsProgram(folder / name)) return folder / name;
    }
  }
  return {};
}

std::optional<Installation> InstalledToolchains::Default(const ToolchainKind& kind) {
  const fs::path program = DefaultProgram(kind);
  if (program.empty()) return std::nullopt;
  return Installation{VersionOf(kind, program), program};
}

std::vector<Installation> InstalledToolchains::Others(const ToolchainKind& kind) {
  std::vector<Installation> found;
  std::set<fs::path> seen;
  for (const InstallationPlace& place : kind.places) {
    const fs::path folder = account_.Folder(place.variable, account_.Expand(place.folder));
    for (const fs::path& match : PathsMatching(folder / place.pattern)) {
      const fs::path prefix = RealPath(match);
      if (prefix.empty() || !seen.insert(prefix).second || Exists(prefix / "pyvenv.cfg")) continue;
      const fs::path program = ProgramIn(prefix / "bin", kind);
      if (program.empty()) continue;
      std::string version = VersionOf(kind, program);
      if (!version.empty()) found.push_back({std::move(version), program});
    }
  }
  return found;
}

std::string InstalledToolchains::VersionOf(const ToolchainKind& kind, const fs::path& program) {
  // The program may be a proxy, as rustup's are, which stays the same when the toolchain changes.
  const std::string stamp = ChangeTimeOf(program) + machine_.Fingerprint();
  const std::lock_guard lock(mutex_);
  Answer& answer = answers_[program];
  if (answer.stamp != stamp) answer = {stamp, Ask(kind, program)};
  return answer.version;
}

std::string InstalledToolchains::Ask(const ToolchainKind& kind, const fs::path& program) const {
  static const LazyRE2 kVersion = {R"((\d+(?:\.\d+)+(?:-nightly|-beta|(?:a|b|rc)\d+)?))"};
  std::string text;
  if (kind.read_version != nullptr) {
    text = kind.read_version(RealPath(program).parent_path().parent_path());
  } else {
    const CommandSite nowhere{.repo = "/nonexistent", .home = "/nonexistent", .sandboxed = false};
    const absl::StatusOr<ToolResult> result =
        RunTool({.argv = {program, kind.version_argument},
                 .environment = machine_.Plan(nowhere).environment,
                 .directory = "/",
                 .timeout = absl::Seconds(20)});
    if (result.ok() && result->exit_code == 0) text = result->out + result->err;
  }
  std::string version;
  RE2::PartialMatch(text, *kVersion, &version);
  return version;
}

}  // namespace fixrunner::executor
