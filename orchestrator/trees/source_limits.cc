#include "orchestrator/trees/source_limits.h"

#include "absl/strings/str_cat.h"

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
  return Refusal(*this, absl::StrCat("the source unpacks to more than ", unpacked_bytes, " bytes"),
                 "MAX_UNPACKED_BYTES");
}

absl::Status SourceLimits::CheckArchiveBytes(uint64_t bytes) const {
  if (bytes < static_cast<uint64_t>(archive_bytes)) return absl::OkStatus();
  return Refusal(*this, absl::StrCat("the packed source must be under ", archive_bytes, " bytes"),
                 "MAX_UPLOAD_BYTES");
}

}  // namespace fixrunner::orchestrator
