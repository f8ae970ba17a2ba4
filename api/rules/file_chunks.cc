#include "api/rules/file_chunks.h"

namespace fixrunner {
namespace {

constexpr size_t kBatchBytes = 1 << 20;
// What a chunk costs beyond its path and data, so that empty files fill a batch too.
constexpr size_t kChunkOverhead = 16;

}  // namespace

bool FileChunker::Add(absl::string_view path, v1::FileKind kind, absl::string_view data) {
  const absl::string_view first = data.substr(0, kBatchBytes);
  v1::FileChunk& chunk = *batch_.Add();
  chunk.set_path(path.data(), path.size());
  chunk.set_kind(kind);
  chunk.set_data(first.data(), first.size());
  batch_bytes_ += path.size() + first.size() + kChunkOverhead;
  if (batch_bytes_ >= kBatchBytes && !Flush()) return false;
  return Continue(data.substr(first.size()));
}

bool FileChunker::Continue(absl::string_view data) {
  while (!data.empty()) {
    const absl::string_view piece = data.substr(0, kBatchBytes);
    if (!Add("", v1::FILE_KIND_UNSPECIFIED, piece)) return false;
    data.remove_prefix(piece.size());
  }
  return true;
}

bool FileChunker::Flush() {
  const bool sent = batch_.empty() || send_(batch_);
  batch_.Clear();
  batch_bytes_ = 0;
  return sent;
}

}  // namespace fixrunner
