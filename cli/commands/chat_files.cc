#include "cli/commands/chat_files.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <fstream>

#include "absl/strings/str_cat.h"
#include "common/files.h"
#include "common/status.h"
#include "common/text.h"

namespace fixrunner::cli {
namespace {

// It may be a pipe or a device, which has no size to ask for.
absl::StatusOr<std::string> ReadAttachment(const std::string& path) {
  std::ifstream in(path, std::ios::binary);
  std::string content;
  std::array<char, 1 << 16> buffer;
  while (in && content.size() <= kMaxProgramFileBytes) {
    in.read(buffer.data(), buffer.size());
    content.append(buffer.data(), in.gcount());
  }
  if (in.is_open() && !in.bad()) return content;
  return Invalid(ErrnoError("cannot attach " + Quoted(path)).message());
}

}  // namespace

absl::StatusOr<ProgramFiles> ReadAttachments(const std::vector<std::string>& paths) {
  ProgramFiles files;
  for (const std::string& path : paths) {
    v1::ProgramFile& file = *files.Add();
    file.set_name(std::filesystem::path(path).filename());
    ASSIGN_OR_RETURN(*file.mutable_content(), ReadAttachment(path));
    if (const absl::Status status = CheckProgramFiles(files); !status.ok()) {
      return Invalid("cannot attach ", Quoted(path), ": ", status.message());
    }
  }
  return files;
}

absl::StatusOr<FileSaver> FileSaver::Open(const std::filesystem::path& folder) {
  const std::string refusal = "cannot save to " + Quoted(folder.string());
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error) return Invalid(refusal, ": ", error.message());
  if (access(folder.c_str(), W_OK) != 0) return Invalid(ErrnoError(refusal).message());
  return FileSaver(folder);
}

absl::StatusOr<std::vector<std::filesystem::path>> FileSaver::Save(const ProgramFiles& files) {
  // The names are a server's, and must not leave the folder.
  RETURN_IF_ERROR(CheckProgramFiles(files));
  std::vector<std::filesystem::path> paths;
  for (const v1::ProgramFile& file : files) {
    if (!claimed_.contains(file.name())) {
      ASSIGN_OR_RETURN(claimed_[file.name()], Claim(file.name()));
    }
    paths.push_back(claimed_[file.name()]);
    RETURN_IF_ERROR(WriteFile(paths.back(), file.content()));
  }
  return paths;
}

absl::StatusOr<std::filesystem::path> FileSaver::Claim(const std::filesystem::path& name) const {
  std::filesystem::path path = folder_ / name;
  for (int number = 2;; ++number) {
    const UniqueFd made(open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
    if (made.valid()) return path;
    if (errno != EEXIST) return ErrnoError("cannot save " + Quoted(path.string()));
    path = folder_ / absl::StrCat(name.stem().string(), "-", number, name.extension().string());
  }
}

}  // namespace fixrunner::cli
