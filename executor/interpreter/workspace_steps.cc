#include "executor/interpreter/workspace_steps.h"

#include "absl/strings/ascii.h"
#include "common/status.h"
#include "common/text.h"

namespace fixrunner::executor {
namespace {

constexpr size_t kMaxErrorBytes = 1500;

}  // namespace

absl::Status PutFile(Workspace& workspace, const std::string& path, std::string content,
                     v1::FileKind kind) {
  FileChunks files;
  v1::FileChunk& file = *files.Add();
  file.set_path(path);
  file.set_kind(kind);
  file.set_data(std::move(content));
  const FileChunks* next = &files;
  return workspace.Upload(v1::AREA_REPO, [&] { return std::exchange(next, nullptr); });
}

absl::Status RunStep(Workspace& workspace, const WorkspaceStep& step,
                     const std::function<bool()>& cancelled) {
  v1::ExecuteRequest request;
  request.mutable_argv()->Assign(step.argv.begin(), step.argv.end());
  request.set_timeout_ms(absl::ToInt64Milliseconds(absl::Minutes(step.minutes)));
  request.set_install_network(step.install_network);
  std::string err;
  const auto collect = [&](v1::Stream, absl::string_view data) {
    if (err.size() < kMaxErrorBytes) absl::StrAppend(&err, data);
    return true;
  };
  ASSIGN_OR_RETURN(const v1::Exit exit, workspace.Execute(request, {collect, cancelled}));
  if (exit.outcome() == v1::OUTCOME_EXITED && exit.code() == 0) return absl::OkStatus();
  if (exit.outcome() == v1::OUTCOME_TIMED_OUT) {
    err = "it took more than " + Counted(step.minutes, "minute");
  }
  if (!exit.detail().empty()) err = exit.detail();
  return FailedPrecondition(ToValidUtf8(absl::StripAsciiWhitespace(err).substr(0, kMaxErrorBytes)));
}

absl::StatusOr<std::string> ReadBack(Workspace& workspace, const std::string& path,
                                     int64_t max_bytes) {
  v1::ReadRequest request;
  request.set_path(path);
  request.set_max_bytes(max_bytes);
  std::string content;
  FileChunker chunker([&](FileChunks& chunks) {
    for (const v1::FileChunk& chunk : chunks) content += chunk.data();
    return true;
  });
  RETURN_IF_ERROR(workspace.Read(request, chunker));
  chunker.Flush();
  return content;
}

}  // namespace fixrunner::executor
