#include "cli/harbor/task_folder.h"

#include <fcntl.h>

#include <map>

#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "api/rules/file_chunks.h"
#include "cli/commands/planning.h"
#include "cli/folder/upload.h"
#include "common/files.h"
#include "common/status.h"
#include "common/text.h"

namespace fixrunner::cli {
namespace {

namespace fs = std::filesystem;

constexpr size_t kMaxTaskTextBytes = 16 << 20;
// Links to folders can make a small task look endless.
constexpr size_t kMaxSentFiles = 200'000;

std::string AsUnixText(absl::string_view text) {
  return absl::StrReplaceAll(absl::StripPrefix(text, "\xEF\xBB\xBF"), {{"\r\n", "\n"}});
}

// Where each file that a run gets really is. Both paths start at the task.
using SentFiles = std::map<std::string, std::string>;

absl::Status AddSentFiles(const fs::path& task, const fs::path& name, SentFiles& files) {
  std::error_code error;
  const fs::path real = fs::canonical(task / name, error);
  if (error) return Invalid(name.string(), ": ", error.message());
  const fs::path inner = real.lexically_relative(task);
  if (*inner.begin() == "..") return Invalid(name.string(), " is a link out of the task's folder");
  if (fs::is_regular_file(real, error)) files.emplace(name, inner);
  if (files.size() > kMaxSentFiles) return Invalid("it has over ", kMaxSentFiles, " files");
  if (!fs::is_directory(real, error)) return absl::OkStatus();
  for (const fs::directory_entry& entry : fs::directory_iterator(real, error)) {
    RETURN_IF_ERROR(AddSentFiles(task, name / entry.path().filename(), files));
  }
  return error ? Invalid(name.string(), ": ", error.message()) : absl::OkStatus();
}

absl::StatusOr<SentFiles> ListSentFiles(const fs::path& task, const v1::HarborTask& harbor) {
  SentFiles files;
  RETURN_IF_ERROR(AddSentFiles(task, "tests", files));
  if (harbor.has_solution()) RETURN_IF_ERROR(AddSentFiles(task, "solution", files));
  if (harbor.copy_environment()) RETURN_IF_ERROR(AddSentFiles(task, "environment", files));
  return files;
}

// False if the stream broke.
absl::StatusOr<bool> SendTaskFile(int task, const std::string& name, const std::string& real,
                                  FileChunker& chunker) {
  bool is_open = true;
  bool is_first = true;
  RETURN_IF_ERROR(ReadPieces(task, real, [&](v1::FileKind kind, absl::string_view piece) {
    is_open =
        std::exchange(is_first, false) ? chunker.Add(name, kind, piece) : chunker.Continue(piece);
    return is_open;
  }));
  return is_open;
}

}  // namespace

absl::StatusOr<std::string> ReadTaskText(const fs::path& task, const std::string& name) {
  std::error_code ignored;
  if (!fs::is_regular_file(task / name, ignored)) return Invalid("it has no ", name);
  ASSIGN_OR_RETURN(const std::string text, ReadInput(name, task / name, kMaxTaskTextBytes));
  if (absl::StrContains(text, '\0') || ToValidUtf8(text) != text) {
    return Invalid(name, " is not UTF-8 text");
  }
  return AsUnixText(text);
}

absl::StatusOr<std::string> DigestOfFolder(const fs::path& folder) {
  std::map<std::string, fs::file_status> entries;
  std::error_code error;
  for (fs::recursive_directory_iterator at(folder, error), end; !error && at != end;
       at.increment(error)) {
    entries.emplace(at->path().lexically_relative(folder), at->symlink_status(error));
  }
  if (error) return Invalid("cannot read all of ", folder.string(), ": ", error.message());
  ASSIGN_OR_RETURN(const UniqueFd root, OpenFile(folder, O_PATH | O_DIRECTORY));
  Digest digest;
  for (const auto& [path, status] : entries) {
    Digest content;
    if (fs::is_regular_file(status) || fs::is_symlink(status)) {
      const absl::Status read =
          ReadPieces(root.get(), path, [&](v1::FileKind kind, absl::string_view piece) {
            AddPiece(content, kind, piece);
            return true;
          });
      if (!read.ok()) return Invalid(path, ": ", read.message());
    }
    digest.Add(path).Add(absl::StrCat(static_cast<int>(status.permissions()))).Add(content.Hex());
  }
  return digest.Hex();
}

absl::Status CheckTaskLinks(const fs::path& task, const v1::HarborTask& harbor) {
  // It reaches a model and the task's own scripts, so it must be no other file of this machine.
  SentFiles instruction;
  RETURN_IF_ERROR(AddSentFiles(task, "instruction.md", instruction));
  return ListSentFiles(task, harbor).status();
}

absl::StatusOr<v1::UploadSourceResponse> UploadTaskFiles(const fs::path& task,
                                                         const v1::HarborTask& harbor,
                                                         Client& client) {
  ASSIGN_OR_RETURN(const SentFiles files, ListSentFiles(task, harbor));
  ASSIGN_OR_RETURN(const UniqueFd root, OpenFile(task, O_PATH | O_DIRECTORY));
  return client.Send(rpc::kUploadSource, [&](const UploadWriter& write) -> absl::Status {
    v1::UploadSourceRequest message;
    message.set_filename(ToValidUtf8(task.filename().string()));
    FileChunker chunker([&](FileChunks& batch) {
      message.mutable_files()->Swap(&batch);
      return write(std::exchange(message, {}));
    });
    for (const auto& [name, real] : files) {
      const absl::StatusOr<bool> is_open = SendTaskFile(root.get(), name, real, chunker);
      if (!is_open.ok()) return FailedPrecondition(name, ": ", is_open.status().message());
      // The call's own status says why.
      if (!*is_open) return absl::OkStatus();
    }
    chunker.Flush();
    return absl::OkStatus();
  });
}

}  // namespace fixrunner::cli
