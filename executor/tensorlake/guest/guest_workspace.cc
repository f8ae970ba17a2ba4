#include "executor/tensorlake/guest/guest_workspace.h"

#include <unistd.h>

#include "absl/strings/str_split.h"
#include "common/status.h"
#include "executor/files/untrusted.h"
#include "executor/machine/home_layout.h"

namespace fixrunner::executor::guest {
namespace {

namespace fs = std::filesystem;

// A command's TMPDIR. It lies beside the areas, so that the disk limit covers it.
constexpr char kTemporaryFolder[] = ".fixrunner-tmp";
constexpr size_t kOutputBytesPerReply = size_t{2} << 20;
constexpr int kChangesPerReply = 2000;

absl::Status Abandoned() { return absl::CancelledError("the call was abandoned"); }

// How many processes the kernel has killed for lack of memory, as text.
std::string OomKills() {
  const std::string counters = ReadFile("/proc/vmstat").value_or("");
  const size_t at = counters.find("oom_kill ");
  return at == std::string::npos ? "" : counters.substr(at, counters.find('\n', at) - at);
}

bool Failed(const v1::Exit& exit) {
  return exit.outcome() == v1::OUTCOME_SIGNALLED ||
         (exit.outcome() == v1::OUTCOME_EXITED && exit.code() != 0);
}

// Sends a command's output on in replies of a useful size.
class OutputRelay {
 public:
  explicit OutputRelay(Call& call) : call_(call) {}

  bool Add(v1::Stream stream, absl::string_view data) {
    auto& chunks = *call_.reply().mutable_output();
    if (chunks.empty() || chunks.rbegin()->stream() != stream ||
        chunks.rbegin()->data().size() >= kLargestChunk) {
      chunks.Add()->set_stream(stream);
    }
    absl::StrAppend(chunks.rbegin()->mutable_data(), data);
    gathered_ += data.size();
    return gathered_ < kOutputBytesPerReply || Send();
  }

  // False: the call was abandoned.
  bool Tick() { return gathered_ > 0 && call_.IsAwaited() ? Send() : !call_.IsAbandoned(); }

 private:
  static constexpr size_t kLargestChunk = size_t{256} << 10;

  bool Send() {
    gathered_ = 0;
    return call_.Send();
  }

  Call& call_;
  size_t gathered_ = 0;
};

}  // namespace

GuestWorkspace::GuestWorkspace(const fs::path& repo)
    : repo_(repo), areas_(layers_, {.repo = repo.filename()}, [this](int64_t bytes) {
        if (disk_) disk_->Exempt(bytes);
      }) {}

absl::Status GuestWorkspace::Serve(Call& call) {
  v1::GuestRequest request;
  RETURN_IF_ERROR(call.Receive(request).status());
  if (request.has_upload()) return Upload(request, call);
  if (request.has_execute()) return Execute(request, call);
  if (request.has_read()) return Read(request.read(), /*with_links=*/false, call);
  if (request.has_list_changes()) return ListChanges(call);
  if (request.has_export_max_bytes()) {
    v1::ReadRequest all;
    all.set_max_bytes(request.export_max_bytes());
    return Read(all, /*with_links=*/true, call);
  }
  return request.seal() ? Seal(call) : absl::OkStatus();
}

absl::Status GuestWorkspace::Upload(v1::GuestRequest& request, Call& call) {
  bool first = true;
  return areas_.Upload(request.upload().area(), [&]() -> absl::StatusOr<const FileChunks*> {
    if (!std::exchange(first, false)) {
      ASSIGN_OR_RETURN(const bool more, call.Receive(request));
      if (!more) return nullptr;
    }
    return &request.upload().chunks();
  });
}

absl::Status GuestWorkspace::Execute(const v1::GuestRequest& request, Call& call) {
  const v1::ExecuteRequest& execute = request.execute();
  const v1::GuestRequest::Limits& limits = request.limits();
  RETURN_IF_ERROR(PrepareForCommand(limits.disk_mb()));
  const Command command = {
      .argv = {execute.argv().begin(), execute.argv().end()},
      .environment = EnvironmentOf(execute),
      .directory = repo_ / execute.directory(),
      .timeout_ms = execute.timeout_ms(),
      .limits = {limits.memory_mb(), limits.processes(), limits.disk_mb(), limits.output_mb()},
      .disk = &*disk_};

  const std::string kills_before = OomKills();
  OutputRelay relay(call);
  absl::StatusOr<v1::Exit> exit =
      RunCommand(command, {.output = std::bind_front(&OutputRelay::Add, &relay),
                           .cancelled = [&] { return !relay.Tick(); }});
  if (disk_->disk_is_full()) {
    return absl::ResourceExhaustedError("the sandbox's disk is full (TENSORLAKE_DISK_MB)");
  }
  RETURN_IF_ERROR(exit.status());
  if (Failed(*exit) && OomKills() != kills_before) {
    exit->set_outcome(v1::OUTCOME_MEMORY_LIMIT);
    exit->set_detail("it used all of the sandbox's memory (TENSORLAKE_MEMORY_MB)");
  }
  *call.reply().mutable_exit() = *std::move(exit);
  return absl::OkStatus();
}

absl::Status GuestWorkspace::PrepareForCommand(int64_t disk_limit_mb) {
  RETURN_IF_ERROR(areas_.PrepareForCommand());
  ASSIGN_OR_RETURN(const Folder base, Folder::Open(layers_));
  RETURN_IF_ERROR(base.Remove(kTemporaryFolder));
  RETURN_IF_ERROR(base.MakeFolder(kTemporaryFolder).status());
  if (disk_) return absl::OkStatus();
  ASSIGN_OR_RETURN(const int64_t present, MeasureFolder(base_, LockedFolders::kUnlock));
  disk_.emplace(base_, disk_limit_mb).Exempt(present);
  return absl::OkStatus();
}

// The image's own variables say where its toolchains are, so they stay.
KeyValues GuestWorkspace::EnvironmentOf(const v1::ExecuteRequest& request) const {
  KeyValues variables;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    variables.insert(
        std::pair<std::string, std::string>(absl::StrSplit(*entry, absl::MaxSplits('=', 1))));
  }
  const fs::path temporary = base_ / kTemporaryFolder;
  variables.emplace("PATH", "/usr/local/bin:/usr/bin:/bin");
  for (const auto& [name, value] : HomeVariables(base_ / kHomeFolder, repo_, variables["PATH"])) {
    variables[name] = value;
  }
  EnterDirectory(repo_, request.directory(), variables);
  variables["TMPDIR"] = temporary;
  if (request.install_network()) {
    // Downloads would only swell the snapshot.
    variables["npm_config_cache"] = temporary / "npm";
    variables["PIP_CACHE_DIR"] = temporary / "pip";
    variables["UV_CACHE_DIR"] = temporary / "uv";
  }
  for (const auto& [name, value] : request.environment()) variables[name] = value;
  return variables;
}

absl::Status GuestWorkspace::Read(const v1::ReadRequest& request, bool with_links,
                                  Call& call) const {
  bool is_last = false;
  FileChunker out([&](FileChunks& batch) {
    call.reply().mutable_chunks()->Swap(&batch);
    return is_last || call.Send();
  });
  RETURN_IF_ERROR(areas_.Read(request, out));
  if (with_links) RETURN_IF_ERROR(AddLinks(out));
  is_last = true;
  out.Flush();
  return absl::OkStatus();
}

absl::Status GuestWorkspace::AddLinks(FileChunker& out) const {
  ASSIGN_OR_RETURN(const FileIndex all, FileIndex::Scan(layers_, repo_.filename()));
  for (const v1::FileChange& file : all.ChangesSince({})) {
    std::error_code no_link;
    const fs::path target = fs::read_symlink(repo_ / file.path(), no_link);
    if (!no_link && !out.Add(file.path(), v1::FILE_KIND_SYMLINK, target.native()))
      return Abandoned();
  }
  return absl::OkStatus();
}

absl::Status GuestWorkspace::ListChanges(Call& call) const {
  ASSIGN_OR_RETURN(std::vector<v1::FileChange> changes, areas_.ListChanges());
  for (v1::FileChange& change : changes) {
    if (call.reply().changes_size() == kChangesPerReply && !call.Send()) return Abandoned();
    *call.reply().add_changes() = std::move(change);
  }
  return absl::OkStatus();
}

absl::Status GuestWorkspace::Seal(Call& call) const {
  ASSIGN_OR_RETURN(const Folder base, Folder::Open(layers_));
  for (const char* name : {kScratchFolder, kTemporaryFolder}) RETURN_IF_ERROR(base.Remove(name));
  for (const fs::path& area : {repo_, base_ / kHomeFolder}) {
    RETURN_IF_ERROR(base.MakeFolder(area.filename()).status());
    ASSIGN_OR_RETURN(const int64_t bytes, MeasureFolder(area, LockedFolders::kUnlock));
    call.reply().set_bytes(call.reply().bytes() + bytes);
  }
  return absl::OkStatus();
}

}  // namespace fixrunner::executor::guest
