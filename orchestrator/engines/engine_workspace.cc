#include "orchestrator/engines/engine_workspace.h"

#include "absl/strings/str_cat.h"
#include "common/status.h"
#include "common/text.h"
#include "orchestrator/engines/env_files.h"
#include "orchestrator/engines/ignored_paths.h"
#include "orchestrator/engines/prompt_text.h"
#include "orchestrator/trees/tree_paths.h"
#include "orchestrator/verdict/judge.h"

namespace fixrunner::orchestrator {
namespace {

constexpr size_t kMaxChangedFiles = 5000;
constexpr int64_t kMaxChangedBytes = int64_t{64} << 20;
constexpr int kHousekeepingSeconds = 600;
constexpr char kExcludeUntracked[] =
    R"(found=$(git ls-files --others --directory --exclude-standard | sed 's|^|/|') && )"
    R"(printf '%s\n' "$found" >>.git/info/exclude)";

Proposal TooLarge() {
  return {.summary = absl::StrCat("The change is over ", kMaxChangedFiles, " files or ",
                                  kMaxChangedBytes >> 20,
                                  " MiB. If it holds build output, list that in .gitignore."),
          .rejected = true};
}

}  // namespace

absl::StatusOr<EngineWorkspace> EngineWorkspace::Open(const EngineContext& context,
                                                      const Secrets& secrets) {
  ASSIGN_OR_RETURN(Workspace workspace, context.fork());
  EngineWorkspace opened(context, secrets, std::move(workspace));
  Change setup = RemovalOfEnvFiles(context.source);
  setup.emplace(".git/info/exclude", File(std::string(PromptText("ignored.gitignore"))));
  RETURN_IF_ERROR(opened.workspace_.Upload(v1::AREA_REPO, setup));
  // What the install left is no change either. With no git, nobody will ask.
  RETURN_IF_ERROR(opened.workspace_
                      .Execute({.argv = ArgvOf({"sh", "-c", kExcludeUntracked}),
                                .timeout_seconds = kHousekeepingSeconds})
                      .status());
  RETURN_IF_ERROR(opened.Write(context.earlier));
  return opened;
}

absl::Status EngineWorkspace::Write(const Change& files) {
  for (const auto& [path, file] : files) written_.insert(path);
  return workspace_.Upload(v1::AREA_REPO, files);
}

absl::StatusOr<std::vector<v1::FileChange>> EngineWorkspace::ListOwnChanges() {
  const Tree& source = context_.source;
  ASSIGN_OR_RETURN(std::vector<v1::FileChange> changes, workspace_.ListChanges());
  std::vector<std::string> added;
  std::erase_if(changes, [&](const v1::FileChange& change) {
    const std::string& path = change.path();
    if (written_.contains(path) || context_.is_generated(path)) return true;
    if (source.contains(path)) return false;
    if (change.kind() == v1::FileChange::KIND_ADDED) added.push_back(path);
    return change.kind() != v1::FileChange::KIND_ADDED;  // The install made it.
  });
  ASSIGN_OR_RETURN(const std::set<std::string> ignored, IgnoredAmong(added, source));
  std::erase_if(changes, [&](const auto& change) { return ignored.contains(change.path()); });
  for (const std::string& path : written_) changes.emplace_back().set_path(path);
  return changes;
}

absl::StatusOr<std::optional<File>> EngineWorkspace::ReadState(const std::string& path,
                                                               int64_t max_bytes) {
  ASSIGN_OR_RETURN(const Tree files, workspace_.Read(v1::AREA_REPO, path, max_bytes));
  if (const File* file = FindFile(files, path)) return *file;
  // Read passes over symlinks. A name that is not UTF-8 cannot be an argument.
  if (ToValidUtf8(path) != path) return std::nullopt;
  std::string target;
  const auto sink = [&](v1::Stream stream, absl::string_view data) {
    if (stream == v1::STREAM_STDOUT && IsSymlinkTarget(data)) absl::StrAppend(&target, data);
  };
  ASSIGN_OR_RETURN(const v1::Exit exit,
                   workspace_.Execute({.argv = ArgvOf({"/bin/readlink", "-n", "--", path}),
                                       .timeout_seconds = kHousekeepingSeconds},
                                      sink));
  if (!Succeeded(exit) || !IsSymlinkTarget(target)) return std::nullopt;
  return File(std::move(target), v1::FILE_KIND_SYMLINK);
}

void EngineWorkspace::LeaveOutUnsafe(Proposal& proposal) const {
  const Tree patched = WithChange(context_.source, proposal.change);
  std::erase_if(proposal.change, [&](const auto& entry) {
    const auto& [path, file] = entry;
    if (!file) return false;
    const File* before = FindFile(context_.source, path);
    std::string reason =
        secrets_.FindAdded(before != nullptr ? absl::StrCat(path, before->content()) : "",
                           absl::StrCat(path, file->content()));
    if (!reason.empty()) reason = "it holds the value of " + reason;
    if (file->kind() == v1::FILE_KIND_SYMLINK && SymlinkLeavesTree(patched, path)) {
      reason = "it is a symlink that leads out of the repository";
    }
    if (reason.empty()) return false;
    proposal.warnings.push_back(absl::StrCat("The change to ", Quoted(secrets_.Mask(path)),
                                             " was left out: ", reason, "."));
    return true;
  });
}

absl::StatusOr<Proposal> EngineWorkspace::Harvest() {
  ASSIGN_OR_RETURN(const std::vector<v1::FileChange> changes, ListOwnChanges());
  if (changes.size() > kMaxChangedFiles) return TooLarge();
  Proposal proposal;
  int64_t room = kMaxChangedBytes;
  for (const v1::FileChange& change : changes) {
    const std::string& path = change.path();
    absl::StatusOr<std::optional<File>> now = std::nullopt;
    if (change.kind() != v1::FileChange::KIND_DELETED) now = ReadState(path, room + 1);
    if (absl::IsOutOfRange(now.status())) return TooLarge();
    RETURN_IF_ERROR(now.status());
    const File* before = FindFile(context_.source, path);
    if (before == nullptr ? !now->has_value() : *now == *before) continue;
    if (now->has_value()) room -= std::ssize((*now)->content());
    if (room < 0) return TooLarge();
    proposal.change.emplace(path, *std::move(now));
  }
  LeaveOutUnsafe(proposal);
  return proposal;
}

}  // namespace fixrunner::orchestrator
