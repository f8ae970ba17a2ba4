#include "executor/images/manifest.h"

#include <set>

#include "absl/strings/str_join.h"
#include "common/lenient_json.h"
#include "common/status.h"
#include "common/text.h"

namespace fixrunner::executor {
namespace {

using lenient::At;
using lenient::ListAt;
using lenient::TextAt;
using nlohmann::json;

#ifdef __aarch64__
constexpr char kArchitecture[] = "arm64";
#else
constexpr char kArchitecture[] = "amd64";
#endif
constexpr int kMaxIndexDepth = 4;

std::string PlatformName(const json& platform) {
  return Quoted(absl::StrCat(TextAt(platform, "os"), "/", TextAt(platform, "architecture")));
}

absl::Status OtherPlatform(absl::string_view names) {
  return FailedPrecondition("it is for ", names, ", and this machine is linux/", kArchitecture);
}

absl::StatusOr<Blob> BlobOf(const json& descriptor) {
  const std::string& digest = TextAt(descriptor, "digest");
  if (IsImageDigest(digest)) return Blob{.digest = digest};
  return Invalid("its manifest has ", Quoted(digest), " in place of a SHA-256 digest");
}

// Of the variants for this machine, such as amd64/v3, the plainest.
absl::StatusOr<Blob> EntryForMachine(const json::array_t& entries) {
  const json* best = nullptr;
  std::set<std::string> others;
  for (const json& entry : entries) {
    const json& platform = At(entry, "platform");
    if (!CheckPlatform(platform).ok()) {
      // Attestations are listed under this name.
      if (TextAt(platform, "os") != "unknown") others.insert(PlatformName(platform));
    } else if (best == nullptr ||
               TextAt(platform, "variant") < TextAt(At(*best, "platform"), "variant")) {
      best = &entry;
    }
  }
  if (best != nullptr) return BlobOf(*best);
  if (others.empty()) return Invalid("its index lists no image");
  return OtherPlatform(Shortened(absl::StrJoin(others, ", "), 200));
}

}  // namespace

absl::StatusOr<std::string> ImageSource::ReadDocument(const Blob& blob) {
  std::string text;
  RETURN_IF_ERROR(Read(blob, [&](BlobReader& reader) -> absl::Status {
    ASSIGN_OR_RETURN(text, reader.ReadDocument());
    return CheckDigest(reader.Digest(), blob.digest);
  }));
  return text;
}

absl::StatusOr<json> ParseImageJson(const std::string& text) {
  json document = json::parse(text, nullptr, /*allow_exceptions=*/false);
  if (!document.is_discarded() && lenient::IsShallow(document)) return document;
  return Invalid("it is described in malformed JSON");
}

absl::StatusOr<Manifest> ManifestBehind(json document, ImageSource& source) {
  for (int depth = 0; depth < kMaxIndexDepth && At(document, "manifests").is_array(); ++depth) {
    ASSIGN_OR_RETURN(Blob next, EntryForMachine(ListAt(document, "manifests")));
    next.is_manifest = true;
    ASSIGN_OR_RETURN(const std::string text, source.ReadDocument(next));
    ASSIGN_OR_RETURN(document, ParseImageJson(text));
  }
  if (!At(document, "config").is_object()) {
    return Invalid("its manifest is neither an OCI image's nor of Docker's schema 2");
  }
  Manifest manifest;
  ASSIGN_OR_RETURN(manifest.configuration, BlobOf(At(document, "config")));
  for (const json& layer : ListAt(document, "layers")) {
    ASSIGN_OR_RETURN(manifest.layers.emplace_back(), BlobOf(layer));
  }
  return manifest;
}

absl::Status CheckPlatform(const json& platform) {
  const auto fits = [&](const char* key, const char* own) {
    return TextAt(platform, key).empty() || TextAt(platform, key) == own;
  };
  if (fits("os", "linux") && fits("architecture", kArchitecture)) return absl::OkStatus();
  return OtherPlatform(PlatformName(platform));
}

}  // namespace fixrunner::executor
