#include "executor/storage/snapshot_record.h"

#include <cstdio>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "common/files.h"
#include "common/status.h"

namespace fixrunner::executor {
namespace {

// Fields with NULs between them. The note, which may have its own, comes last.
constexpr char kFileName[] = "record";
constexpr char kFormat[] = "fixrunner snapshot 1";
constexpr size_t kFields = 10;

std::string Encode(absl::Time time) { return absl::FormatTime(time, absl::UTCTimeZone()); }

bool Decode(const std::string& text, absl::Time& time) {
  return absl::ParseTime(absl::RFC3339_full, text, &time, nullptr);
}

}  // namespace

absl::Status SaveRecord(const std::filesystem::path& folder, const SnapshotRecord& record) {
  std::string under = record.parent;
  for (const std::string& name : record.linked) absl::StrAppend(&under, ",", name);
  const std::string fields[kFields] = {kFormat,
                                       record.key,
                                       under,
                                       record.origin,
                                       record.boot_id,
                                       Encode(record.made),
                                       Encode(record.used),
                                       Encode(record.expires),
                                       absl::StrCat(record.bytes),
                                       record.note};
  const std::filesystem::path draft = folder / "draft";
  RETURN_IF_ERROR(WriteFile(draft, absl::StrJoin(fields, std::string(1, '\0')), 0600));
  if (std::rename(draft.c_str(), (folder / kFileName).c_str()) != 0) {
    return ErrnoError("cannot save a snapshot's record");
  }
  return absl::OkStatus();
}

absl::StatusOr<SnapshotRecord> LoadRecord(const std::filesystem::path& folder) {
  ASSIGN_OR_RETURN(const std::string text, ReadFile(folder / kFileName));
  const std::vector<std::string> fields = absl::StrSplit(text, absl::MaxSplits('\0', kFields - 1));
  const absl::Status damaged = absl::DataLossError("the snapshot's record is damaged");
  if (fields.size() != kFields || fields[0] != kFormat) return damaged;
  const std::vector<std::string> under = absl::StrSplit(fields[2], ',');
  SnapshotRecord record = {.key = fields[1],
                           .parent = under.front(),
                           .origin = fields[3],
                           .note = fields[9],
                           .boot_id = fields[4],
                           .linked = {under.begin() + 1, under.end()}};
  if (!Decode(fields[5], record.made) || !Decode(fields[6], record.used) ||
      !Decode(fields[7], record.expires) || !absl::SimpleAtoi(fields[8], &record.bytes)) {
    return damaged;
  }
  return record;
}

}  // namespace fixrunner::executor
