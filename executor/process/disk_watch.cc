#include "executor/process/disk_watch.h"

#include <sys/statvfs.h>

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "executor/files/untrusted.h"
#include "executor/process/command_limits.h"

namespace fixrunner::executor {
namespace {

// With less than this left, writes are failing or about to.
constexpr int64_t kFullBelowBytes = kMebibyte;
// Deletions elsewhere can hide a workspace's growth, so it is also scanned now and then.
constexpr std::chrono::seconds kRoutineInterval(1);
constexpr int kRestPerScan = 100;

}  // namespace

DiskWatch::DiskWatch(std::filesystem::path workspace, int64_t limit_mb, const char* origin)
    : workspace_(std::move(workspace)), limit_mb_(limit_mb), origin_(origin) {}

void DiskWatch::Resume() {
  free_ = LookAtFreeSpace();
  next_routine_scan_ = Clock::now() + kRoutineInterval;
}

std::optional<std::string> DiskWatch::Check() {
  const FreeSpace before = std::exchange(free_, LookAtFreeSpace());
  if (free_.exhausted) return "the disk that holds WORKSPACE_ROOT is full";
  estimate_ += std::max<int64_t>(0, before.bytes - free_.bytes) +
               std::max<int64_t>(0, before.inodes - free_.inodes) * Footprint(0);

  const bool suspect = estimate_ > limit_mb_ * kMebibyte;
  const Clock::time_point start = Clock::now();
  if (!suspect && start < next_routine_scan_) return std::nullopt;
  // A test may have locked a folder on purpose, so only suspicion justifies unlocking it.
  const absl::StatusOr<int64_t> bytes =
      MeasureFolder(workspace_, suspect ? LockedFolders::kUnlock : LockedFolders::kSkip);
  if (!bytes.ok()) return absl::StrCat("its ", bytes.status().message());
  // A routine scan misses what is locked, so it may only raise the estimate.
  estimate_ = std::max(*bytes - exempt_, suspect ? 0 : estimate_);
  next_routine_scan_ = start + kRoutineInterval + kRestPerScan * (Clock::now() - start);
  if (estimate_ > limit_mb_ * kMebibyte) return DescribeLimit();
  return std::nullopt;
}

std::string DiskWatch::DescribeLimit() const {
  return absl::StrCat("it wrote more than ", limit_mb_, " MB to disk (", origin_, ")");
}

DiskWatch::FreeSpace DiskWatch::LookAtFreeSpace() const {
  struct statvfs info;
  if (statvfs(workspace_.c_str(), &info) != 0) return free_;
  const auto available = static_cast<int64_t>(info.f_bavail * info.f_frsize);
  // A file system with no fixed number of blocks or inodes gives 0 for the total.
  return {.bytes = static_cast<int64_t>(info.f_bfree * info.f_frsize),
          .inodes = static_cast<int64_t>(info.f_ffree),
          .exhausted = (info.f_blocks > 0 && available < kFullBelowBytes) ||
                       (info.f_files > 0 && info.f_favail == 0)};
}

}  // namespace fixrunner::executor
