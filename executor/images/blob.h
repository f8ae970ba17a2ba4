#pragma once

#include <memory>
#include <stop_token>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

struct evp_md_ctx_st;

namespace fixrunner::executor {

// The digest of a stream, as images write it.
class BlobDigest {
 public:
  BlobDigest();
  BlobDigest& Add(absl::string_view bytes);
  // Call once.
  std::string Text();

 private:
  std::unique_ptr<evp_md_ctx_st, void (*)(evp_md_ctx_st*)> context_;
};

// DATA_LOSS, unless the two are the same or none is expected.
absl::Status CheckDigest(const std::string& found, const std::string& expected);

// Reads a file or a download, which must outlive it.
class BlobReader {
 public:
  BlobReader(int file, std::stop_token stop) : file_(file), stop_(std::move(stop)) {}

  // The next piece, valid until the next call, and empty at the end.
  // CANCELLED: `stop` was requested. UNAVAILABLE: nothing has come for long.
  absl::StatusOr<absl::string_view> Next();
  // All of a manifest or a configuration. OUT_OF_RANGE: it is too large for one.
  absl::StatusOr<std::string> ReadDocument();
  // Of all that was read. Call once.
  std::string Digest() { return digest_.Text(); }

 private:
  const int file_;
  const std::stop_token stop_;
  std::string buffer_ = std::string(size_t{256} << 10, '\0');
  BlobDigest digest_;
};

}  // namespace fixrunner::executor
