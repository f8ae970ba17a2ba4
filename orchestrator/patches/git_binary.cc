#include "orchestrator/patches/git_binary.h"

#include <openssl/evp.h>
#include <zlib.h>

#include <array>
#include <memory>
#include <new>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "common/status.h"

namespace fixrunner::orchestrator {
namespace {

constexpr absl::string_view kBase85 =
    "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz!#$%&()*+-;<=>?@^_`{|}~";
// A line's first character says how many bytes it holds, from 1.
constexpr absl::string_view kLengths = kBase85.substr(10, 52);

absl::Status Damaged() { return FailedPrecondition("the binary patch is damaged"); }
absl::Status TooLarge() {
  return FailedPrecondition("the patch's binary files unpack past the limit");
}

void EncodeLine(absl::string_view bytes, std::string& out) {
  out += kLengths[bytes.size() - 1];
  for (size_t group = 0; group < bytes.size(); group += 4) {
    uint32_t value = 0;
    for (size_t i = group; i < group + 4; ++i) {
      value = value << 8 | (i < bytes.size() ? static_cast<uint8_t>(bytes[i]) : 0);
    }
    for (size_t unit = size_t{85} * 85 * 85 * 85; unit > 0; unit /= 85)
      out += kBase85[value / unit % 85];
  }
  out += '\n';
}

bool DecodeLine(absl::string_view line, std::string& out) {
  const size_t length = kLengths.find(line[0]) + 1;
  if (line.size() != 1 + (length + 3) / 4 * 5) return false;
  const size_t end = out.size() + length;
  for (size_t group = 1; group < line.size(); group += 5) {
    uint32_t value = 0;
    for (const char character : line.substr(group, 5)) {
      const size_t digit = kBase85.find(character);
      if (digit == kBase85.npos) return false;
      value = value * 85 + static_cast<uint32_t>(digit);
    }
    for (int shift = 24; shift >= 0; shift -= 8) out += static_cast<char>(value >> shift);
  }
  out.resize(end);
  return true;
}

// Reads the two kinds of number in a delta. Past its end it gives zeros, and is no longer `ok`.
struct DeltaReader {
  absl::string_view rest;
  bool ok = true;

  absl::string_view Take(size_t count) {
    ok = ok && count <= rest.size();
    const absl::string_view taken = rest.substr(0, count);
    rest.remove_prefix(taken.size());
    return taken;
  }
  uint64_t Byte() {
    const absl::string_view byte = Take(1);
    return byte.empty() ? 0 : static_cast<uint8_t>(byte[0]);
  }
  uint64_t Varint() {
    uint64_t value = 0;
    for (int shift = 0; shift < 64; shift += 7) {
      const uint64_t byte = Byte();
      value |= (byte & 0x7f) << shift;
      if (byte < 0x80) break;
    }
    return value;
  }
  // Each bit of `present` says whether that byte of the number is written.
  uint64_t Sparse(uint64_t present) {
    uint64_t value = 0;
    for (int shift = 0; present != 0; shift += 8, present >>= 1) {
      if ((present & 1) != 0) value |= Byte() << shift;
    }
    return value;
  }
};

// The format is "Deltified representation" in gitformat-pack(5).
absl::StatusOr<std::string> ApplyDelta(absl::string_view base, absl::string_view delta,
                                       uint64_t max_bytes) {
  DeltaReader reader{delta};
  if (reader.Varint() != base.size()) return Damaged();
  const uint64_t size = reader.Varint();
  if (size > max_bytes) return TooLarge();
  std::string result;
  while (!reader.rest.empty() && result.size() <= size) {
    const uint64_t command = reader.Byte();
    if (command < 0x80) {
      absl::StrAppend(&result, reader.Take(command));
      continue;
    }
    const uint64_t offset = reader.Sparse(command & 0x0f);
    const uint64_t length = reader.Sparse(command >> 4 & 0x07);
    if (offset > base.size()) return Damaged();
    absl::StrAppend(&result, base.substr(offset, length == 0 ? 0x10000 : length));
  }
  if (!reader.ok || result.size() != size) return Damaged();
  return result;
}

}  // namespace

std::string BlobId(absl::string_view content) {
  const std::string header = absl::StrCat("blob ", content.size());
  const std::unique_ptr<EVP_MD_CTX, void (*)(EVP_MD_CTX*)> context(EVP_MD_CTX_new(),
                                                                   EVP_MD_CTX_free);
  std::array<unsigned char, 20> hash{};
  EVP_DigestInit_ex(context.get(), EVP_sha1(), nullptr);
  EVP_DigestUpdate(context.get(), header.c_str(), header.size() + 1);
  EVP_DigestUpdate(context.get(), content.data(), content.size());
  EVP_DigestFinal_ex(context.get(), hash.data(), nullptr);
  return absl::BytesToHexString({reinterpret_cast<const char*>(hash.data()), hash.size()});
}

std::string FormatBinaryHunk(absl::string_view content) {
  uLongf size = compressBound(content.size());
  std::string deflated(size, '\0');
  if (compress(reinterpret_cast<Bytef*>(deflated.data()), &size,
               reinterpret_cast<const Bytef*>(content.data()), content.size()) != Z_OK) {
    throw std::bad_alloc();  // With room for the bound, nothing else can go wrong.
  }
  deflated.resize(size);
  std::string hunk = absl::StrCat("literal ", content.size(), "\n");
  for (size_t at = 0; at < deflated.size(); at += kLengths.size()) {
    EncodeLine(absl::string_view(deflated).substr(at, kLengths.size()), hunk);
  }
  hunk += '\n';
  return hunk;
}

absl::StatusOr<std::string> ApplyBinaryHunk(absl::string_view content, const BinaryHunk& hunk,
                                            uint64_t max_bytes) {
  if (hunk.inflated_size > max_bytes) return TooLarge();
  std::string deflated;
  for (const absl::string_view line : hunk.lines) {
    if (!DecodeLine(line, deflated)) return Damaged();
  }
  std::string inflated(hunk.inflated_size, '\0');
  uLongf size = inflated.size();
  if (uncompress(reinterpret_cast<Bytef*>(inflated.data()), &size,
                 reinterpret_cast<const Bytef*>(deflated.data()), deflated.size()) != Z_OK ||
      size != inflated.size()) {
    return Damaged();
  }
  if (hunk.is_delta) return ApplyDelta(content, inflated, max_bytes);
  return inflated;
}

}  // namespace fixrunner::orchestrator
