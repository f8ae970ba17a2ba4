#pragma once

#include <cstdint>

#include "absl/status/status.h"

namespace fixrunner::orchestrator {

// How large a source may be. The defaults are those of the owner socket.
struct SourceLimits {
  int64_t entries = 200'000;
  int64_t unpacked_bytes = int64_t{2} << 30;
  // A zip, or what git downloads, must be smaller than this.
  int64_t archive_bytes = int64_t{2} << 30;
  // The values are those of MAX_UPLOAD_ENTRIES, MAX_UNPACKED_BYTES and MAX_UPLOAD_BYTES, so a
  // refusal names the setting to raise.
  bool from_settings = false;

  // OUT_OF_RANGE, naming the limit.
  absl::Status CheckEntries(int64_t count) const;
  absl::Status CheckUnpackedBytes(uint64_t bytes) const;
  absl::Status CheckArchiveBytes(uint64_t bytes) const;
};

}  // namespace fixrunner::orchestrator
