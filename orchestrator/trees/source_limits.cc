#include "orchestrator/trees/source_limits.h"

#include "absl/strings/str_cat.h"
#include "common/text.h"

namespace fixrunner::orchestrator {
namespace {

absl::Status Refusal(const SourceLimits& limits, absl::string_view problem,
                     absl::string_view setting) {
  return absl::OutOfRangeError(
      limits.from_settings
          ? absl::StrCat(problem, "; ", setting, " raises the limit")
          : absl::StrCat(problem, "; leave out what the tests do not need, as with .gitignore"));
}

}  // namespace

absl::Status SourceLimits::CheckEntries(int64_t count) const {
  if (count <= entries) return absl::OkStatus();
  return Refusal(*this, absl::StrCat("the source has more than ", entries, " entries"),
                 "MAX_UPLOAD_ENTRIES");
}

absl::Status SourceLimits::CheckUnpackedBytes(uint64_t bytes) const {
  if (bytes <= static_cast<uint64_t>(unpacked_bytes)) return absl::OkStatus();
  return Refusal(*this, "the source unpacks to more than " + ExactSize(unpacked_bytes),
                 "MAX_UNPACKED_BYTES");
}

absl::Status SourceLimits::CheckArchiveBytes(uint64_t bytes) const {
  if (bytes < static_cast<uint64_t>(archive_bytes)) return absl::OkStatus();
  return Refusal(*this, "the packed source must be under " + ExactSize(archive_bytes),
                 "MAX_UPLOAD_BYTES");
}

}  // namespace fixrunner::orchestrator
