#pragma once

#include <functional>

#include "absl/strings/string_view.h"
#include "fixrunner/v1/workspace.pb.h"

namespace fixrunner {

using FileChunks = google::protobuf::RepeatedPtrField<v1::FileChunk>;

// Packs files into batches of about 1 MiB, one for each message of a stream.
class FileChunker {
 public:
  // `send` may take the batch's content. It returns false once the stream is broken.
  explicit FileChunker(std::function<bool(FileChunks&)> send) : send_(std::move(send)) {}

  // These return false once the stream is broken.
  bool Add(absl::string_view path, v1::FileKind kind, absl::string_view data);
  // More data for the file that was added last.
  bool Continue(absl::string_view data);
  // Sends what is left. Call it after the last file.
  bool Flush();

 private:
  std::function<bool(FileChunks&)> send_;
  FileChunks batch_;
  size_t batch_bytes_ = 0;
};

}  // namespace fixrunner
