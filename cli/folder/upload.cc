#include "cli/folder/upload.h"

#include <fcntl.h>

#include <optional>
#include <utility>

#include "api/rules/file_chunks.h"
#include "common/files.h"
#include "common/status.h"
#include "common/text.h"

namespace fixrunner::cli {
namespace {

constexpr size_t kZipPieceBytes = 1 << 20;

absl::Status Unreadable(const std::filesystem::path& path, const absl::Status& cause) {
  return FailedPrecondition(path.string(), ": ", cause.message());
}

}  // namespace

absl::Status SendFiles(const std::filesystem::path& folder, const SourceFiles& files,
                       const UploadWriter& write, Fingerprints* sent) {
  ASSIGN_OR_RETURN(const UniqueFd root, OpenFile(folder, O_PATH | O_DIRECTORY));
  v1::UploadSourceRequest message;
  message.set_filename(ToValidUtf8(folder.filename().string()));
  FileChunker chunker([&](FileChunks& batch) {
    message.mutable_files()->Swap(&batch);
    return write(std::exchange(message, {}));
  });

  bool stream_open = true;
  for (const std::string& path : files.paths) {
    std::optional<Digest> fingerprint;
    if (sent != nullptr) fingerprint.emplace();
    bool first = true;
    const absl::Status status =
        ReadPieces(root.get(), path, [&](v1::FileKind kind, absl::string_view piece) {
          if (fingerprint) AddPiece(*fingerprint, kind, piece);
          stream_open = std::exchange(first, false) ? chunker.Add(path, kind, piece)
                                                    : chunker.Continue(piece);
          return stream_open;
        });
    // The call's own status says why.
    if (!stream_open) return absl::OkStatus();
    if (absl::IsNotFound(status)) continue;
    if (!status.ok()) return Unreadable(folder / path, status);
    if (fingerprint) sent->emplace(path, fingerprint->Hex());
  }
  for (const std::string& path : files.left_out) chunker.Add(path, v1::FILE_KIND_DELETED, "");
  chunker.Flush();
  return absl::OkStatus();
}

absl::Status SendZip(const std::filesystem::path& zip, const UploadWriter& write) {
  const absl::StatusOr<UniqueFd> file = OpenFile(zip, O_RDONLY);
  if (!file.ok()) return FailedPrecondition(file.status().message());
  v1::UploadSourceRequest message;
  message.set_filename(ToValidUtf8(zip.filename().string()));
  std::string buffer(kZipPieceBytes, '\0');
  while (true) {
    const absl::StatusOr<absl::string_view> piece = ReadPiece(file->get(), absl::MakeSpan(buffer));
    if (!piece.ok()) return Unreadable(zip, piece.status());
    message.set_zip(piece->data(), piece->size());
    if (!write(std::exchange(message, {})) || piece->size() < buffer.size()) {
      return absl::OkStatus();
    }
  }
}

}  // namespace fixrunner::cli
