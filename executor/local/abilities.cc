#include "executor/local/abilities.h"

#include <unistd.h>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "common/ids.h"
#include "common/status.h"
#include "executor/process/command.h"
#include "executor/process/seccomp_filter.h"

namespace fixrunner::executor {
namespace {

namespace fs = std::filesystem;

constexpr int64_t kProbeTimeoutMs = 10'000;

// The archive's own comes first, as it is new enough for overlays. The machine's may still be the
// only one that AppArmor lets make namespaces.
std::vector<fs::path> FindBubblewraps() {
  std::vector<fs::path> found;
  const fs::path own = ProgramFolder().parent_path() / "libexec/bwrap";
  if (access(own.c_str(), X_OK) == 0) found.push_back(own);
  const std::string folders = CurrentEnvironment()["PATH"] + ":/usr/bin:/usr/local/bin";
  for (const absl::string_view folder : absl::StrSplit(folders, ':')) {
    fs::path program = fs::path(std::string(folder)) / "bwrap";
    if (!program.is_absolute() || access(program.c_str(), X_OK) != 0) continue;
    found.push_back(std::move(program));
    break;
  }
  return found;
}

// Overlayfs mounts without these, and then fails when a lower file is deleted or replaced.
absl::Status TryOverlayMarks(const Layers& layers) {
  ASSIGN_OR_RETURN(const Folder folder, Folder::Open(layers));
  RETURN_IF_ERROR(MakePrivateFolder(layers.back() / "marked"));
  RETURN_IF_ERROR(folder.Remove("marked"));
  const absl::Status marked = folder.MakeFolder("marked").status();
  return marked.ok() ? marked : WithContext(marked, "WORKSPACE_ROOT has no extended attributes");
}

// Runs `true` as a command would be run.
absl::Status TrySandbox(const Abilities& abilities, bool overlay, const Settings& settings,
                        const Machine& machine, WorkspaceRoot& root,
                        const std::function<bool()>& cancelled) {
  ASSIGN_OR_RETURN(const fs::path folder, root.NewFolder(root.live()));
  const absl::Cleanup discard = [&] { root.Discard(folder); };
  Layers layers = {folder / "upper"};
  if (overlay) layers.push_back(folder / "lower");
  for (const fs::path& layer : layers) RETURN_IF_ERROR(MakePrivateFolder(layer));
  if (overlay) RETURN_IF_ERROR(TryOverlayMarks(layers));

  const CommandPlan plan =
      machine.Plan({.argv = {"true"}, .repo = kSandboxWorkspace, .home = kSandboxWorkspace});
  const Sandbox sandbox = abilities.NewSandbox(layers, folder, plan.mounts);
  const Command command = {.argv = plan.argv,
                           .environment = plan.environment,
                           .directory = kSandboxWorkspace,
                           .timeout_ms = kProbeTimeoutMs,
                           .limits = LimitsOf(settings),
                           .sandbox = &sandbox};
  ASSIGN_OR_RETURN(
      const v1::Exit exit,
      RunCommand(command, {.output = [](auto, auto) { return true; }, .cancelled = cancelled}));
  if (exit.outcome() == v1::OUTCOME_EXITED && exit.code() == 0) return absl::OkStatus();
  return absl::InternalError(absl::StrCat("`true` fails in it: ", exit.ShortDebugString()));
}

absl::Status TryBubblewrap(Abilities& abilities, const Settings& settings, const Machine& machine,
                           WorkspaceRoot& root, const std::function<bool()>& cancelled) {
  ASSIGN_OR_RETURN(abilities.seccomp_filter, BuildSeccompFilter());
  // Also with LOCAL_FORKS=copy, as package caches are lent through overlays.
  abilities.overlays = TrySandbox(abilities, true, settings, machine, root, cancelled);
  if (abilities.overlays.ok()) return absl::OkStatus();
  return TrySandbox(abilities, false, settings, machine, root, cancelled);
}

// The lock file lists where cgroups are made, since the next executor may be started elsewhere.
absl::StatusOr<CgroupParents> TryCgroups(const std::string& prefix, const Limits& limits,
                                         const WorkspaceRoot& root) {
  const std::string earlier = ReadFile(root.lock_file()).value_or("");
  for (const absl::string_view parent : absl::StrSplit(earlier, '\n', absl::SkipEmpty())) {
    RemoveCgroups(std::string(parent), prefix);
  }
  ASSIGN_OR_RETURN(const std::string membership, ReadFile("/proc/self/cgroup"));
  const std::optional<CgroupParents> parents = FindCgroupParents(membership, "/sys/fs/cgroup");
  if (!parents) return FailedPrecondition("no cgroup is delegated to the executor");
  const std::string places =
      absl::StrCat(parents->memory.native(), "\n", parents->pids.native(), "\n");
  if (places != earlier) RETURN_IF_ERROR(WriteFile(root.lock_file(), places, 0600));
  RETURN_IF_ERROR(Cgroup::Create(*parents, prefix + "probe", limits).status());
  return *parents;
}

}  // namespace

Abilities ProbeAbilities(const Settings& settings, const Machine& machine, WorkspaceRoot& root,
                         const std::function<bool()>& cancelled) {
  Abilities abilities;
  abilities.cgroup_prefix =
      absl::StrCat("fixrunner-", Digest().Add(root.path().native()).Hex().substr(0, 12), "-");
  abilities.cgroups = TryCgroups(abilities.cgroup_prefix, LimitsOf(settings), root);
  if (settings.Text(Setting::kLocalIsolation) == "none") return abilities;

  absl::Status first_failure;
  for (const fs::path& program : FindBubblewraps()) {
    abilities.bubblewrap = program;
    abilities.sandbox = TryBubblewrap(abilities, settings, machine, root, cancelled);
    if (abilities.sandbox.ok()) return abilities;
    first_failure.Update(abilities.sandbox);
  }
  first_failure.Update(absl::NotFoundError("bubblewrap is not installed"));
  abilities.sandbox = first_failure;
  return abilities;
}

absl::StatusOr<std::unique_ptr<Cgroup>> Abilities::NewCgroup(const Limits& limits) const {
  if (!cgroups.ok()) return nullptr;
  return Cgroup::Create(*cgroups, cgroup_prefix + RandomHex(6), limits);
}

}  // namespace fixrunner::executor
