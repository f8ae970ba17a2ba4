#include "orchestrator/runs/commit.h"

#include "common/left_out.h"
#include "common/status.h"
#include "orchestrator/trees/git_repository.h"
#include "orchestrator/verdict/judge.h"

namespace fixrunner::orchestrator {
namespace {

// Below this, a new index costs less than a command.
constexpr size_t kFewFiles = 256;

// In a clone the index knows the files' times, without which `git diff-index` calls them all
// changed. Where git fails or is missing, the repository is still sound, and that is no error.
absl::Status RefreshIndex(Workspace& workspace, const v1::RunRequest& run) {
  if (!run.has_revision()) return absl::OkStatus();
  const Command refresh{.argv = ArgvOf({"git", "update-index", "-q", "--refresh"}),
                        .timeout_seconds = run.timeouts().install()};
  return workspace.Execute(refresh).status();
}

// A benchmark's rows each have a date, and many a source of their own to keep.
bool MustBeSmall(const v1::RunRequest& run) { return !run.as_of().empty(); }

// No words if it cannot be done by a command.
v1::Argv IndexUpdate(const Change& change, const Tree& files) {
  if (!FitsInArgv(change, /*bytes_beside_path=*/100)) return {};
  // Git would read each file that is as new as the index.
  v1::Argv argv = ArgvOf(
      {"sh", "-c", R"(touch .git/index && exec git update-index --add --replace "$@")", "sh"});
  for (const auto& [path, file] : change) {
    if (IsEnvFile(path)) return {};
    const File* held = FindFile(files, path);
    const bool is_held = file && held != nullptr && *held == *file;
    argv.add_words(!file ? "--force-remove" : is_held ? "--no-force-remove" : "--cacheinfo");
    argv.add_words(file && !is_held ? GitIndexEntry(path, *file) : "./" + path);
  }
  return argv;
}

}  // namespace

absl::Status Commit(Workspace& workspace, const Tree& tree, const v1::RunRequest& run) {
  RETURN_IF_ERROR(WriteGitRepository(
      tree, run.revision(), nullptr,
      [&](const Change& files) { return workspace.Upload(v1::AREA_REPO, files); },
      MustBeSmall(run)));
  return RefreshIndex(workspace, run);
}

Recommit::Recommit(const Tree& before, const Tree& after, const Tree& files,
                   const v1::RunRequest& run)
    : after_(after), run_(run) {
  const auto keep = [this](const Change& more) {
    objects_.insert(more.begin(), more.end());
    return absl::OkStatus();
  };
  WriteGitRepository(after, run.revision(), &before, keep, MustBeSmall(run)).IgnoreError();
  const Change change = ChangeBetween(before, after);
  changes_index_ = !change.empty();
  if (after.size() > kFewFiles) update_ = IndexUpdate(change, files);
}

absl::Status Recommit::ApplyTo(Workspace& workspace) const {
  RETURN_IF_ERROR(workspace.Upload(v1::AREA_REPO, objects_));
  if (!changes_index_) return absl::OkStatus();
  if (!update_.words().empty()) {
    ASSIGN_OR_RETURN(
        const v1::Exit exit,
        workspace.Execute({.argv = update_, .timeout_seconds = run_.timeouts().install()}));
    if (Succeeded(exit)) return absl::OkStatus();
  }
  RETURN_IF_ERROR(workspace.Upload(v1::AREA_REPO, GitIndexOf(after_)));
  return RefreshIndex(workspace, run_);
}

}  // namespace fixrunner::orchestrator
