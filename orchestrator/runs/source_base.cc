#include "orchestrator/runs/source_base.h"

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "common/ids.h"
#include "common/status.h"
#include "orchestrator/runs/commit.h"
#include "orchestrator/verdict/judge.h"

namespace fixrunner::orchestrator {
namespace {

constexpr size_t kLargeTreeBytes = size_t{4} << 20;
constexpr size_t kBasesAsked = 64;
constexpr int kBasesCompared = 4;
// A tree that differs in more than this share of its size gets a base of its own.
constexpr size_t kNearShare = 4;

size_t RoomFor(const File& file) { return file.content().size() + 4096; }

size_t RoomFor(const Tree& tree) {
  size_t bytes = 0;
  for (const auto& [path, file] : tree) bytes += RoomFor(file);
  return bytes;
}

bool IsSmall(const Change& change, size_t tree_bytes) {
  size_t bytes = 0;
  for (const auto& [path, file] : change) bytes += RoomFor(file.value_or(File("")));
  return bytes <= tree_bytes / kNearShare;
}

// A base may track a file that the install also writes, such as Yarn's `.pnp.cjs`. A tree without
// that file needs the install's, which deleting the base's would not bring back.
absl::StatusOr<bool> MayDeleteInstalled(Change change, const InstallOrder& order,
                                        const Lease& installed, WorkspaceFactory& workspaces,
                                        const std::stop_token& stop) {
  std::erase_if(change, [](const auto& entry) { return entry.second.has_value(); });
  if (installed.id().empty() || change.empty()) return false;
  if (!FitsInArgv(change, /*bytes_beside_path=*/16)) return true;
  v1::Argv argv =
      ArgvOf({"sh", "-c", R"(for p; do [ ! -e "$p" ] && [ ! -L "$p" ] || exit; done)", "sh"});
  for (const auto& [path, file] : change) argv.add_words("./" + path);
  ASSIGN_OR_RETURN(Workspace workspace, workspaces.Fork(installed, {}, stop));
  ASSIGN_OR_RETURN(
      const v1::Exit exit,
      workspace.Execute({.argv = std::move(argv), .timeout_seconds = order.timeout_seconds}));
  return !Succeeded(exit);
}

}  // namespace

absl::StatusOr<std::optional<SourceBase>> FindSourceBase(const InstallOrder& order,
                                                         const UnderBase& under,
                                                         WorkspaceFactory& workspaces,
                                                         KeyLocks& locks, std::stop_token stop) {
  const Tree& own = order.committed;
  const size_t bytes = RoomFor(own);
  if (bytes < kLargeTreeBytes || order.trees == nullptr) return std::nullopt;
  const auto key_of = [&](const std::string& id) {
    return Digest()
        .Add("base")
        .Add(under.key)
        .Add(id)
        .Add(order.run.has_revision() ? "git" : "")
        .Hex();
  };
  const int64_t own_time = order.run.revision().committed_at().seconds();
  std::vector<std::string> ids = order.trees->Resembling(own);
  std::erase(ids, order.committed_id);
  ids.insert(ids.begin(), order.committed_id);
  ids.resize(std::min(ids.size(), kBasesAsked));

  // Trees that come at once wait for the first to make their base.
  const KeyLocks::Hold hold = locks.Lock(workspaces.executor_address() + key_of(""), stop);
  if (hold == nullptr) return absl::CancelledError();
  int compared = 0;
  for (const std::string& id : ids) {
    ASSIGN_OR_RETURN(CachedSnapshot found, workspaces.FindSnapshot(key_of(id), stop));
    int64_t time = 0;
    if (!absl::SimpleAtoi(found.note, &time)) continue;
    if (id == order.committed_id) return SourceBase{std::move(found.lease), own};
    const bool is_earlier = time > 0 && time < own_time;
    if (order.hides_later_work && !is_earlier) continue;
    if (absl::StatusOr<Tree> tree = order.trees->Get(id); tree.ok()) {
      Change change = ChangeBetween(*tree, own);
      bool is_unfit = !IsSmall(change, bytes);
      if (!is_unfit) {
        ASSIGN_OR_RETURN(is_unfit, MayDeleteInstalled(std::move(change), order, under.snapshot,
                                                      workspaces, stop));
      }
      if (!is_unfit) {
        order.trees->Renew(id);
        return SourceBase{std::move(found.lease), *std::move(tree), !is_earlier};
      }
    }
    if (++compared == kBasesCompared) break;
  }

  ASSIGN_OR_RETURN(Workspace workspace,
                   workspaces.Fork(under.snapshot, ChangeBetween(under.files, own), stop));
  // What is laid over it brings its own tag.
  v1::RunRequest untagged = order.run;
  if (untagged.has_revision()) untagged.mutable_revision()->clear_tag();
  RETURN_IF_ERROR(Commit(workspace, own, untagged));
  v1::SnapshotRequest request;
  request.set_key(key_of(order.committed_id));
  request.set_note(absl::StrCat(own_time));
  ASSIGN_OR_RETURN(Lease snapshot, std::move(workspace).Snapshot(std::move(request)));
  return SourceBase{std::move(snapshot), own};
}

}  // namespace fixrunner::orchestrator
