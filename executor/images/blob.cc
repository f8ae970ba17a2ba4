#include "executor/images/blob.h"

#include <openssl/evp.h>
#include <poll.h>
#include <unistd.h>

#include "absl/strings/escaping.h"
#include "common/status.h"
#include "executor/backend/backend.h"

namespace fixrunner::executor {
namespace {

constexpr int kBlobPollMs = 50;
constexpr int kStallSeconds = 120;
constexpr size_t kMaxDocumentBytes = size_t{8} << 20;

}  // namespace

BlobDigest::BlobDigest() : context_(EVP_MD_CTX_new(), EVP_MD_CTX_free) {
  EVP_DigestInit_ex(context_.get(), EVP_sha256(), nullptr);
}

BlobDigest& BlobDigest::Add(absl::string_view bytes) {
  EVP_DigestUpdate(context_.get(), bytes.data(), bytes.size());
  return *this;
}

std::string BlobDigest::Text() {
  unsigned char bytes[EVP_MAX_MD_SIZE];
  unsigned size = 0;
  EVP_DigestFinal_ex(context_.get(), bytes, &size);
  return "sha256:" + absl::BytesToHexString({reinterpret_cast<const char*>(bytes), size});
}

absl::Status CheckDigest(const std::string& found, const std::string& expected) {
  if (expected.empty() || found == expected) return absl::OkStatus();
  return absl::DataLossError(
      absl::StrCat("it is damaged: its digest is ", found, ", and should be ", expected));
}

absl::StatusOr<absl::string_view> BlobReader::Next() {
  for (int waited_ms = 0; waited_ms < kStallSeconds * 1000; waited_ms += kBlobPollMs) {
    if (stop_.stop_requested()) return ClientLeft();
    pollfd readable = {.fd = file_, .events = POLLIN};
    if (poll(&readable, 1, kBlobPollMs) <= 0) continue;
    const ssize_t size = read(file_, buffer_.data(), buffer_.size());
    if (size < 0) return ErrnoError("cannot read it");
    const absl::string_view piece(buffer_.data(), size);
    digest_.Add(piece);
    return piece;
  }
  return absl::UnavailableError(absl::StrCat("nothing came for ", kStallSeconds, " seconds"));
}

absl::StatusOr<std::string> BlobReader::ReadDocument() {
  for (std::string text; text.size() <= kMaxDocumentBytes;) {
    ASSIGN_OR_RETURN(const absl::string_view piece, Next());
    if (piece.empty()) return text;
    absl::StrAppend(&text, piece);
  }
  return absl::OutOfRangeError(absl::StrCat("it is larger than ", kMaxDocumentBytes >> 20, " MiB"));
}

}  // namespace fixrunner::executor
