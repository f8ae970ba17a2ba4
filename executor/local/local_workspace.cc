#include "executor/local/local_workspace.h"

#include <cstdio>

#include "absl/strings/str_cat.h"
#include "common/relative_path.h"
#include "common/status.h"
#include "common/text.h"
#include "executor/files/copier.h"
#include "executor/files/reader.h"
#include "executor/process/sandbox.h"

namespace fixrunner::executor {
namespace {

namespace fs = std::filesystem;

constexpr char kRepo[] = "repo";
constexpr char kSandboxAgent[] = "/run/fixrunner/agent";

// The kernel silently drops layers whose paths do not fit in a page, so a deeper stack is
// flattened into a copy.
constexpr size_t kMaxLowerLayers = 6;

AreaFolders FoldersIn(const std::optional<Image>& image) {
  if (!image) return {.repo = kRepo};
  return {image->repo.relative_path(),
          image->home.relative_path(),
          image->scratch.relative_path(),
          {image->files()},
          image->is_whole};
}

DiskWatch WatchOf(const LocalHost& host, const fs::path& folder) {
  const int64_t most = host.settings.Number(Setting::kLimitDiskMb);
  const int64_t asked = host.placement.resources().storage_mb();
  if (asked > 0 && asked <= most) return {folder, asked, "the task's storage_mb"};
  return {folder, most};
}

}  // namespace

LocalWorkspace::LocalWorkspace(const LocalHost& host, fs::path folder)
    : host_(host),
      folder_(std::move(folder)),
      layers_({folder_ / "files"}),
      disk_(WatchOf(host, folder_)),
      areas_(layers_, FoldersIn(host.image), [this](int64_t bytes) { disk_.Exempt(bytes); }) {}

LocalWorkspace::~LocalWorkspace() { host_.root.Discard(folder_); }

absl::StatusOr<std::unique_ptr<LocalWorkspace>> LocalWorkspace::Create(const LocalHost& host,
                                                                       SnapshotHold snapshot) {
  ASSIGN_OR_RETURN(fs::path folder, host.root.NewFolder(host.root.live()));
  std::unique_ptr<LocalWorkspace> workspace(new LocalWorkspace(host, std::move(folder)));
  RETURN_IF_ERROR(workspace->Fill(std::move(snapshot)));
  return workspace;
}

absl::Status LocalWorkspace::Fill(SnapshotHold snapshot) {
  RETURN_IF_ERROR(MakePrivateFolder(layers_.front()));
  if (!host_.sandboxed()) {
    // npm and Node look upwards for a project, and must find this one before any of the user's.
    RETURN_IF_ERROR(WriteFile(folder_ / "package.json", "{\"private\": true}\n"));
  }
  if (snapshot != nullptr) return LayOver(std::move(snapshot));
  if (host_.image) {
    RETURN_IF_ERROR(LayOver(host_.image->root));
    if (!host_.image->is_whole) RETURN_IF_ERROR(MakeRoomInImage());
    ASSIGN_OR_RETURN(const Folder all, Folder::Open(layers_));
    ASSIGN_OR_RETURN(const auto tmp, all.Find("tmp"));
    if (!tmp) RETURN_IF_ERROR(all.MakeFolder("tmp").status());
  }
  return WriteHomeFiles(areas_.folders().home);
}

absl::Status LocalWorkspace::LayOver(SnapshotHold snapshot) {
  if (host_.forks_by_overlay() && snapshot->layers.size() <= kMaxLowerLayers) {
    layers_.insert(layers_.end(), snapshot->layers.begin(), snapshot->layers.end());
    base_ = std::move(snapshot);
    return absl::OkStatus();
  }
  Relocation relocation;
  if (!host_.sandboxed()) relocation = {.from = snapshot->record.origin, .to = VisibleRoot()};
  ASSIGN_OR_RETURN(const Folder source, Folder::Open(snapshot->layers));
  ASSIGN_OR_RETURN(const int64_t copied, CopyFolder(source, layers_.front(), relocation));
  disk_.Exempt(copied);
  return absl::OkStatus();
}

absl::Status LocalWorkspace::MakeRoomInImage() {
  std::vector<std::string> paths = host_.image->TrackedPaths().value_or(std::vector<std::string>());
  std::erase_if(paths, [](const std::string& path) { return IsLeftOutOfSources(path); });
  paths.emplace_back(".git");
  FileChunks removals;
  for (const std::string& path : paths) {
    v1::FileChunk* removal = removals.Add();
    removal->set_path(path);
    removal->set_kind(v1::FILE_KIND_DELETED);
  }
  return UploadOnce(v1::AREA_REPO, removals);
}

absl::Status LocalWorkspace::WriteHomeFiles(const fs::path& home) {
  const bool is_area = home == areas_.folders().home;
  ASSIGN_OR_RETURN(const Folder all, Folder::Open(layers_));
  FileChunks chunks;
  for (const auto& [path, content] :
       host_.image ? host_.machine.HomeFilesInImage() : host_.machine.HomeFiles()) {
    // An image's own settings stay.
    const fs::path place = home / path;
    ASSIGN_OR_RETURN(const Folder parent, all.EnterPath(place.parent_path()));
    ASSIGN_OR_RETURN(const auto own, parent.Find(place.filename()));
    if (own) continue;
    v1::FileChunk* chunk = chunks.Add();
    chunk->set_path(is_area ? path : place.native());
    chunk->set_data(content);
  }
  return UploadOnce(is_area ? v1::AREA_HOME : v1::AREA_ROOT, chunks);
}

absl::StatusOr<LocalHost> LocalWorkspace::HostOfUser(const std::string& user) {
  absl::StatusOr<Image> image = Image::Of(host_.image->root, host_.placement, user);
  if (!image.ok()) return FailedPrecondition("The image has no user ", Quoted(user), ".");
  RETURN_IF_ERROR(WriteHomeFiles(image->home.relative_path()));
  LocalHost host = host_;
  host.image = *std::move(image);
  return host;
}

absl::Status LocalWorkspace::UploadOnce(v1::Area area, const FileChunks& chunks) {
  const FileChunks* next = &chunks;
  return areas_.Upload(area, [&] { return std::exchange(next, nullptr); });
}

absl::Status LocalWorkspace::Read(const v1::ReadRequest& request, FileChunker& out) {
  if (!request.image_source()) return areas_.Read(request, out);
  if (!host_.image) return FailedPrecondition("the workspace has no image");
  ASSIGN_OR_RETURN(const std::vector<std::string> paths, host_.image->TrackedPaths());
  ASSIGN_OR_RETURN(const Folder image, Folder::Open(areas_.folders().image));
  ASSIGN_OR_RETURN(const Folder repo, image.EnterPath(areas_.folders().repo));
  return ReadListed(repo, paths, request.max_bytes(), out);
}

v1::CreateWorkspaceResponse LocalWorkspace::Describe() const {
  v1::CreateWorkspaceResponse response;
  response.set_isolation(host_.sandboxed() ? v1::ISOLATION_SANDBOX : v1::ISOLATION_NONE);
  response.set_repo_path(VisibleRoot() / areas_.folders().repo);
  response.set_home_path(VisibleRoot() / areas_.folders().home);
  response.set_scratch_path(VisibleRoot() / areas_.folders().scratch);
  response.set_offline(host_.sandboxed() && !host_.settings.Flag(Setting::kLocalTestNetwork));
  if (response.offline()) response.set_network_remedy("set LOCAL_TEST_NETWORK=true");
  if (host_.image) {
    const KeyValues& variables = host_.image->environment;
    response.mutable_image_environment()->insert(variables.begin(), variables.end());
  }
  return response;
}

absl::StatusOr<v1::Exit> LocalWorkspace::Execute(const v1::ExecuteRequest& request,
                                                 const CommandObserver& observer) {
  if ((request.has_network() || !request.user().empty()) && !areas_.folders().whole_image) {
    return Invalid("user and network need whole_image");
  }
  RETURN_IF_ERROR(ClearLastCommand());
  ASSIGN_OR_RETURN(ExecutionSite site, NextSite(VisibleRoot() / areas_.folders().repo));
  site.prepare = [this] { return areas_.PrepareForCommand(); };
  if (request.has_named_agent()) site.agent = agent_.additions;
  if (request.user().empty()) return ExecuteAt(host_, site, request, observer);
  ASSIGN_OR_RETURN(const LocalHost host, HostOfUser(request.user()));
  site.home = host.image->home;
  return ExecuteAt(host, site, request, observer);
}

absl::Status LocalWorkspace::ShowAgent(SnapshotHold snapshot, const v1::NamedAgentGrants& grants) {
  if (snapshot->runner != v1::RUNNER_LOCAL || snapshot->layers.size() != 1) {
    return Invalid("a named agent's snapshot must be of a local workspace that was no fork");
  }
  v1::Placement placement;
  *placement.mutable_toolchains() = grants.toolchains();
  ASSIGN_OR_RETURN(agent_, host_.activate(placement));
  const fs::path files = snapshot->layers.front() / kRepo;
  // A symlink there would show any folder of the machine.
  if (std::error_code error; !fs::is_directory(fs::symlink_status(files, error))) {
    return Invalid("a named agent's snapshot has no folder for AREA_REPO");
  }
  agent_.additions.mounts.push_back({Mount::Kind::kReadOnly, kSandboxAgent, files});
  agent_.additions.environment = {{"FIXRUNNER_AGENT", host_.sandboxed() ? kSandboxAgent : files}};
  agent_.holds.push_back(std::move(snapshot));
  return absl::OkStatus();
}

absl::StatusOr<std::unique_ptr<BackgroundProcess>> LocalWorkspace::StartBackground(
    const BackgroundCommand& command) {
  ASSIGN_OR_RETURN(const ExecutionSite site, NextSite(VisibleRoot()));
  return StartBackgroundAt(host_, site, command);
}

absl::StatusOr<ExecutionSite> LocalWorkspace::NextSite(const fs::path& repo) {
  const fs::path private_folder = PrivateFolder(++commands_);
  RETURN_IF_ERROR(MakePrivateFolder(private_folder));
  return ExecutionSite{repo, VisibleRoot() / areas_.folders().home, layers_, private_folder, disk_};
}

absl::Status LocalWorkspace::ClearLastCommand() {
  if (commands_ == 0) return absl::OkStatus();
  // Not as the command ends, since it mostly goes with the workspace, which saves a step.
  host_.root.Discard(PrivateFolder(commands_));
  return layers_.size() > 1 ? RenewTopLayer() : absl::OkStatus();
}

// The last command's overlay may still be unmounting, and an upper folder serves one mount only.
absl::Status LocalWorkspace::RenewTopLayer() {
  const fs::path renewed = folder_ / absl::StrCat("files", commands_);
  RETURN_IF_ERROR(MakePrivateFolder(renewed));
  RETURN_IF_ERROR(host_.image ? MoveRoot(renewed)
                              : MoveAreas({kRepo, kHomeFolder, kScratchFolder}, renewed));
  host_.root.Discard(std::exchange(layers_.front(), renewed));
  return absl::OkStatus();
}

absl::Status LocalWorkspace::MoveAreas(std::initializer_list<const char*> areas,
                                       const fs::path& target) const {
  ASSIGN_OR_RETURN(const Folder all, Folder::Open(layers_));
  for (const char* area : areas) {
    RETURN_IF_ERROR(all.MakeFolder(area).status());
    if (std::rename((layers_.front() / area).c_str(), (target / area).c_str()) != 0) {
      return ErrnoError(absl::StrCat("cannot move the workspace's ", area));
    }
  }
  return absl::OkStatus();
}

absl::Status LocalWorkspace::MoveRoot(const fs::path& target) const {
  ASSIGN_OR_RETURN(const Folder top, Folder::Open({layers_.front()}));
  ASSIGN_OR_RETURN(const std::vector<std::string> names, top.NamesOnTop());
  for (const std::string& name : names) {
    // A folder must be writable to be moved.
    ASSIGN_OR_RETURN(const auto entry, top.Find(name));
    if (entry && entry->is_folder()) RETURN_IF_ERROR(top.MakeFolder(name).status());
    if (std::rename((layers_.front() / name).c_str(), (target / name).c_str()) != 0) {
      return ErrnoError(absl::StrCat("cannot move the workspace's ", Quoted(name)));
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<std::string> LocalWorkspace::Keep() {
  return host_.root.Keep([&](const fs::path& folder) -> absl::Status {
    if (layers_.size() == 1 && !host_.image) return MoveAreas({kRepo}, folder);
    ASSIGN_OR_RETURN(const Folder all, Folder::Open(layers_));
    ASSIGN_OR_RETURN(const Folder repo, all.EnterPath(areas_.folders().repo));
    RETURN_IF_ERROR(MakePrivateFolder(folder / kRepo));
    return CopyFolder(repo, folder / kRepo).status();
  });
}

absl::StatusOr<SnapshotHold> LocalWorkspace::Freeze(const v1::SnapshotRequest& request) {
  const auto fill = [&](const fs::path& files) -> absl::Status {
    if (!host_.image) return MoveAreas({kRepo, kHomeFolder}, files);
    const fs::path scratch = areas_.folders().scratch;
    ASSIGN_OR_RETURN(const Folder all, Folder::Open(layers_));
    ASSIGN_OR_RETURN(const Folder parent, all.MakePath(scratch.parent_path()));
    RETURN_IF_ERROR(parent.Remove(scratch.filename()));
    return MoveRoot(files);
  };
  return host_.snapshots.Add(host_.scope(), request,
                             {.parent = base_ ? base_->name : "", .origin = VisibleRoot()}, fill);
}

fs::path LocalWorkspace::PrivateFolder(int command) const {
  return folder_ / absl::StrCat("t", command);
}

fs::path LocalWorkspace::VisibleRoot() const {
  if (host_.image) return "/";
  return host_.sandboxed() ? kSandboxWorkspace : layers_.front();
}

}  // namespace fixrunner::executor
